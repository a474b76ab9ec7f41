# verdict: fail expectation/job
# says: Exit Code: 3
description: A batch job that should complete exits with an error.
volumes: {data: {}}
jobs: {report: {file: batch-fails.nomad.hcl}}
steps: [{run: report, expect: complete, within: 8s}]
