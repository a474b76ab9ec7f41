# verdict: pass
description: After a restart, an operator stops one job's allocation. The other job is still watched.
volumes: {a: {}, b: {}}
jobs: {a: {volumes: [a]}, b: {volumes: [b]}}
steps:
  - run: a
  - run: b
  - restart: client-1
  - cli: alloc stop -detach {{ allocs["a"][0].id }}
