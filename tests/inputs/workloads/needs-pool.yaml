# verdict: unsupported
# says: needs a node pool
volumes: {data: {}}
jobs: {app: {file: needs-pool.nomad.hcl}}
steps: [run: app, stop: app]
