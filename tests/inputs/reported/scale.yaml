# verdict: pass
jobs: {db: {file: one.nomad.hcl}}
steps:
  - run: db
  - {scale: db, count: 2}
