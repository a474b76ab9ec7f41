# verdict: fail delivery/task-mount
# says: "bug": "24519"
description: A task sees the filesystems that are mounted below its host volume.
jobs: {nested: {file: nested.nomad.hcl}}
steps:
  - shell: client-1
    command:
      - sh
      - -ec
      - |
        cd /run/mountproof/disk
        mkdir -p files/inner
        mount -t tmpfs inner files/inner
        echo 'client { host_volume "files" { path = "/run/mountproof/disk/files" } }' > config/files.hcl
  - restart: client-1
  - run: nested
