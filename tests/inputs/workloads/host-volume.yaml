# verdict: pass
# says: no rule watches the host volume scratch of cache
description: A job uses a host volume, which no rule watches.
cluster:
  config:
    client: |
      client {
        host_volume "scratch" { path = "/tmp" }
      }
jobs: {cache: {file: host-volume.nomad.hcl}}
steps: [run: cache, stop: cache]
