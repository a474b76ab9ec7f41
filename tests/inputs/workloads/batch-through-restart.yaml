# verdict: pass
description: A batch task runs to its end while its client restarts.
volumes: {data: {}}
jobs: {report: {file: batch-through-restart.nomad.hcl}}
steps:
  - run: report
  - restart: client-1
  - {expect_claims: {data: 0}, within: 40s}
