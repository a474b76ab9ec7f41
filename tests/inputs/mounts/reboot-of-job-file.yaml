# verdict: fail alloc-dir/secrets-on-disk alloc-dir/not-mounted
# says: "bug": "28274"
# says: "bug": "alloc-unmounted-by-reboot"
description: After a reboot, a task's secrets folder is a tmpfs again.
jobs: {plain: {file: plain.nomad.hcl}}
steps:
  - run: plain
  - reboot: client-1
  - expect_allocs: {plain: 1}
