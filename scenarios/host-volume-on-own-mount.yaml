description: >
  A host volume is a filesystem of its own. A task with `host-to-task` propagation gets it, and follows its mounts.
tags: [host-volumes, workaround]

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files], propagation: host-to-task}

steps:
  - shell: client-1
    command: [mount, -t, tmpfs, -o, mode=777, files, "{{ volumes.files.path }}"]
  - run: web

teardown: true
