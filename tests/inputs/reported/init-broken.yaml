# verdict: fail expectation/job
# says: /no/such/program
# says: db did not start, and step 2 needs it
# The main task can never start.
volumes: {data: {}}
jobs: {db: {file: init-broken.nomad.hcl}}
steps:
  - run: db
  - expect_allocs: {db: 1}
  - stop: db
