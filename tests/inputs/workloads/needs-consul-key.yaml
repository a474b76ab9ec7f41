# verdict: unsupported
# says: needs Consul
volumes: {data: {}}
jobs: {app: {file: needs-consul-key.nomad.hcl}}
steps: [run: app, stop: app]
