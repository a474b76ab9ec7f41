description: >
  `volume create` and `volume register` must refuse a file with a mistake in it and say what the mistake is. The status
  commands must do the same for a template.
tags: [cli, volumes]

distinct_values: true
volumes:
  data: {}

steps:
  - cli: volume create -
    stdin: |
      type         = "csi"
      capacity_min = "plenty"
    expect: {exit: 1, contains: [capacity_min]}
  - cli: volume register -
    stdin: |
      type         = "csi"
      capacity_max = "plenty"
    expect: {exit: 1, contains: [capacity_max]}
  - cli: volume create -
    stdin: |
      type = "csi"
      capability { acces_mode = "single-node-writer" }
    expect: {exit: 1, contains: [acces_mode]}
  - cli: volume create -
    stdin: |
      type = "csi"
      mount_options { fstype = "ext4" }
    expect: {exit: 1, contains: [fstype]}
  - cli: volume create -
    stdin: |
      type = "csi"
      topology_request { wanted {} }
    expect: {exit: 1, contains: [wanted]}
  - cli: volume create -
    stdin: |
      type       = "csi"
      parameters = "fast"
    expect: {exit: 1, matches: ["[Pp]arameters"]}
  - cli: volume create -
    stdin: &no-such-plugin |
      type         = "csi"
      id           = "new"
      plugin_id    = "nothing"
      capacity_min = ""

      capability {
        access_mode     = "single-node-writer"
        attachment_mode = "file-system"
      }

      topology_request {
        required {
          topology {
            segments { zone = "east" }
          }
        }
      }
    expect: {exit: 1, contains: [nothing]}
  - cli: volume register -
    stdin: *no-such-plugin
    expect: {exit: 1, contains: [nothing]}
  - cli: volume status -type csi -t '{{ "{{" }}.Nothing}}'
    expect: &bad-template {exit: 1, contains: [Nothing]}
  - cli: volume status -type csi -t '{{ "{{" }}.Nothing}}' data
    expect: *bad-template
  - cli: plugin status -type csi -t '{{ "{{" }}.Nothing}}'
    expect: *bad-template
  - cli: plugin status -type csi -t '{{ "{{" }}.Nothing}}' fake
    expect: *bad-template
  - expect_calls: {rpc: CreateVolume, count: 1}
