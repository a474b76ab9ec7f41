# verdict: unsupported
# says: needs Consul
jobs: {app: {file: needs-consul-key.nomad.hcl}}
steps: [run: app, stop: app]
