description: >
  An operator's CLI is often upgraded before the servers. `volume register` works from the new CLI before the upgrade,
  and from the old one after it.
tags: [upgrade, cli, volumes]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/26642
    description: "`volume register` expects an answer that older servers don't send, and fails with EOF though it has worked."
    cli: {since: 1.10.4}
    server: {fixed_in: [1.10.5]}
    checks: [expectation/cli]
    at: new-cli

volumes:
  data: {name: data}

steps:
  - cli: volume register -
    id: new-cli
    version: new
    stdin: &volume |
      type         = "csi"
      id           = "data"
      name         = "data"
      plugin_id    = "fake"
      external_id  = "{{ volumes.data.external_id }}"
      capacity_min = "1GiB"
      capacity_max = "1PiB"

      capability {
        access_mode     = "single-node-writer"
        attachment_mode = "file-system"
      }

upgraded:
  - cli: volume register -
    version: old
    stdin: *volume
