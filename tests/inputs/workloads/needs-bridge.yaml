# verdict: unsupported
# says: needs CNI plugins
jobs: {app: {file: needs-bridge.nomad.hcl}}
steps: [run: app, stop: app]
