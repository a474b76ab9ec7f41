# verdict: fail agents/evaluation-failed expectation/job
# says: "bug": "28097"
description: A job that asks for a static host volume as sticky stays blocked, and its evaluation does not fail.
requires: {server: ">=1.10", client: ">=1.10"}
cluster:
  config:
    client: |
      client {
        host_volume "data" { path = "/tmp" }
      }
jobs: {sticky: {file: sticky.nomad.hcl}}
steps:
  - {run: sticky, expect: blocked, within: 10s}
