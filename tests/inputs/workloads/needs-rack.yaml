# verdict: unsupported
# says: ${meta.rack} = r1
jobs: {app: {file: needs-rack.nomad.hcl}}
steps: [run: app, stop: app]
