description: >
  A stopped task's tmpfs stays mounted, as Nomad means it to. It must go when the allocation is collected.
tags: [alloc-dir]

known_bugs:
  - {id: 7848, at: stopped}

jobs:
  web: {}

steps:
  - run: web
  - stop: web
  - {shell: client-1, command: [cat, /proc/self/mountinfo], expect: {lacks: /app/secrets}, id: stopped}
  - gc: force
  - {api: GET /v1/job/web, expect: {status: 404}, eventually: true}
