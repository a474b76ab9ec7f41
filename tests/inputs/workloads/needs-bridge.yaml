# verdict: unsupported
# says: needs CNI plugins
volumes: {data: {}}
jobs: {app: {file: needs-bridge.nomad.hcl}}
steps: [run: app, stop: app]
