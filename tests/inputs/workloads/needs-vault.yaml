# verdict: unsupported
# says: needs Vault
volumes: {data: {}}
jobs: {app: {file: needs-vault.nomad.hcl}}
steps: [run: app, stop: app]
