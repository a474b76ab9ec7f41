# verdict: unsupported
# says: needs Consul
volumes: {data: {}}
jobs: {db: {file: needs-consul.nomad.hcl}}
steps: [{run: db}]
upgraded: [{stop: db}]
