description: >
  A job that asks for a static host volume as sticky is blocked, and its evaluation does not fail.
tags: [host-volumes, scheduler]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: 28097/static, at: run}

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files], sticky: true}

steps:
  - {run: web, expect: blocked, within: 5s, id: run}
  - stop: web
