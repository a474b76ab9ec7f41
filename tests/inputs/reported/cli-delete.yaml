# verdict: pass
volumes: {data: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - stop: web
  - cli: volume delete data
  - create: data
  - run: web
