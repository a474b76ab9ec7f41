# verdict: pass
description: A poststop task keeps the volume for longer than any of the usual deadlines.
volumes: {data: {}}
jobs: {db: {file: slow-poststop.nomad.hcl}}
steps: [run: db, stop: db, expect_claims: {data: 0}]
