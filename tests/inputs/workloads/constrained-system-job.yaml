# verdict: pass
description: A system job's own constraint keeps it off one of the clients.
cluster: {clients: 2}
volumes: {data: {}}
jobs: {agent: {file: constrained-system-job.nomad.hcl}}
steps: [run: agent, expect_claims: {data: 1}]
