description: >
  A task that asks for `host-to-task` propagation gets a mount that follows the client's.
tags: [host-volumes]

known_bugs:
  - {id: host-to-task-ignored, at: run}

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files], propagation: host-to-task}

steps:
  - {run: web, id: run}

teardown: true
