# verdict: unsupported
# says: needs Vault
jobs: {app: {file: needs-vault.nomad.hcl}}
steps: [run: app, stop: app]
