# verdict: unsupported
# says: needs a node pool
jobs: {app: {file: needs-pool.nomad.hcl}}
steps: [run: app, stop: app]
