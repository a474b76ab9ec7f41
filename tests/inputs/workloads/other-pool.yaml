# verdict: pass
jobs: {app: {file: other-pool.nomad.hcl}}
steps: [run: app, stop: app]
