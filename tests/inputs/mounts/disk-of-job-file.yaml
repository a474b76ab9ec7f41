# nomad: 1.5.6
# verdict: fail alloc-dir/gone
# says: "bug": "18034"
description: An allocation keeps its logs when its ephemeral disk moves to a replacement on the same client.
jobs: {cache: {file: cache.nomad.hcl}}
steps:
  - run: cache
  - restart_job: cache
