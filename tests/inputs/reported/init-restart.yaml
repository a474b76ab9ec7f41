# verdict: pass
volumes: {data: {}}
jobs: {db: {file: init.nomad.hcl}}
steps:
  - run: db
  - restart: client-1
  - {expect_allocs: {db: 1}, throughout: 12s}
