# verdict: unsupported
# says: needs an image
volumes: {data: {}}
jobs: {app: {file: needs-image.nomad.hcl}}
steps: [run: app, stop: app]
