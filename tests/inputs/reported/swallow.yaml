# verdict: fail expectation/cli
# The entry is about a harmless CLI wording at step `wording`; the later api/cli steps are other things.
known_bugs:
  - description: node status lacks a column
    checks: [expectation/cli]
    at: wording
volumes: {data: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - {cli: node status, id: wording, expect: {contains: [client-1]}}
  - {cli: volume status data, id: other, expect: {contains: [this-is-an-unrelated-regression]}}
