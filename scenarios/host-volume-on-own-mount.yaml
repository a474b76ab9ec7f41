description: >
  A host volume is a filesystem of its own. A task with `host-to-task` propagation gets it, and follows its mounts.
tags: [host-volumes, workaround]

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files], propagation: host-to-task}

steps:
  - shell: client-1
    command: [python3, -, "{{ volumes.files.path }}"]
    stdin: |  # This is `mount -t tmpfs`, which the hosts of the docker backend lack.
      import ctypes, os, sys
      os.makedirs(sys.argv[1], exist_ok=True)
      sys.exit(ctypes.CDLL(None).mount(b"none", sys.argv[1].encode(), b"tmpfs", 0, None))
  - run: web

teardown: true
