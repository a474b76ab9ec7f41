# verdict: fail alloc-dir/gone
# says: "bug": "27933"
description: A client that comes back from a reboot with no allocation folders runs its jobs again.
jobs: {plain: {file: plain.nomad.hcl}}
steps:
  - run: plain
  - kill: client-1
  - shell: client-1
    command: [mv, /run/mountproof/disk/data/alloc, /run/mountproof/disk/gone]
  - reboot: client-1
  - expect_allocs: {plain: 1}
