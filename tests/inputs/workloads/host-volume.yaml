# verdict: pass
# says: delivery/task-mount
description: A job uses a host volume that only the agent's configuration names.
cluster:
  config:
    client: |
      client {
        host_volume "scratch" { path = "/tmp" }
      }
jobs: {cache: {file: host-volume.nomad.hcl}}
steps: [run: cache, stop: cache]
