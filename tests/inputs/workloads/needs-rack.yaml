# verdict: unsupported
# says: ${meta.rack} = r1
volumes: {data: {}}
jobs: {app: {file: needs-rack.nomad.hcl}}
steps: [run: app, stop: app]
