description: >
  A sticky job returns to its volume each time that it is run again, though another client suits it better. The scheduler
  looks at the clients in a random order, so the job tries eight times.
tags: [host-volumes, scheduler]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - id: sticky-claim-used-up

cluster: {clients: 2}

volumes:
  data: {host: mkdir}

jobs:
  web: {volumes: [data], sticky: true}
  neighbour: {node: client-2}

steps:
  - drain: client-2
  - run: web
  - undrain: client-2
  - run: neighbour
  - stop: web
  - run: web
  - stop: web
  - run: web
  - stop: web
  - run: web
  - stop: web
  - run: web
  - stop: web
  - run: web
  - stop: web
  - run: web
  - stop: web
  - run: web
  - stop: web
  - run: web

teardown: true
