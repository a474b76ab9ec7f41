description: >
  A client has a filesystem mounted inside a host volume's folder. A task that starts afterwards must have it too.
tags: [host-volumes]

known_bugs:
  - {id: 24519, at: run}

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files], propagation: bidirectional}

steps:
  - shell: client-1
    command: [mount, -t, tmpfs, -o, X-mount.mkdir, inner, "{{ volumes.files.path }}/inner"]
  - {run: web, id: run}

teardown: true
