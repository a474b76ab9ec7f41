# verdict: pass
description: A job registers a service with Nomad itself, and renders a template from a variable of its own file.
volumes: {data: {}}
jobs: {web: {file: nomad-service.nomad.hcl}}
steps: [run: web, restart: server-1, stop: web]
