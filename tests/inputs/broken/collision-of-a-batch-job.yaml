# nomad: 1.7.7
# verdict: fail data/foreign isolation/wrong-volume protocol/one-volume-a-path
description: A batch job has the wrong volume for only two seconds.
volumes: {a/data: {access: multi-node-multi-writer}, b/data: {access: multi-node-multi-writer}}
jobs: {a/app: {volumes: [data]}, b/report: {file: collision-of-a-batch-job.nomad.hcl}}
steps: [run: a/app, {run: b/report, expect: complete}]
