description: >
  An operator's CLI is often upgraded before the servers. `volume register` must work from the new CLI before the
  servers are upgraded, and from the old CLI afterwards.
tags: [upgrade, cli, volumes]

known_bugs:
  - id: 26642
    at: new-cli

# The file below must agree with the volume, so its values are written out.
volumes:
  data: {name: data, parameters: {pool: fast}, secrets: {key: for-the-plugin}}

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

      parameters {
        pool = "fast"
      }

      secrets {
        key = "a-newer-key"
      }

upgraded:
  - cli: volume register -
    version: old
    stdin: *volume
