# verdict: unsupported
# says: needs an image
jobs: {app: {file: needs-image.nomad.hcl}}
steps: [run: app, stop: app]
