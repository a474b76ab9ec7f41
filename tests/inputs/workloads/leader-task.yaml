# verdict: pass
description: The leader of a batch job completes, and Nomad stops the task beside it.
volumes: {data: {}}
jobs: {etl: {file: leader-task.nomad.hcl}}
steps: [{run: etl, expect: complete}]
