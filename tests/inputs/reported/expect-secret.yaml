# verdict: pass
volumes:
  data: {secrets: {password: hunter2-s3cret}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - expect_calls: {rpc: NodePublishVolume, request: {secrets.password: hunter2-s3cret}}
