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
    command: [python3, -, "{{ volumes.files.path }}/inner"]
    stdin: |  # This is `mount -t tmpfs`, which the hosts of the docker backend lack.
      import ctypes, os, sys
      os.makedirs(sys.argv[1], exist_ok=True)
      sys.exit(ctypes.CDLL(None).mount(b"none", sys.argv[1].encode(), b"tmpfs", 0, None))
  - {run: web, id: run}

teardown: true
