description: >
  A server that has no snapshot is upgraded, and replays what the old release wrote to its log. It must end up with the
  same volumes and claims.
tags: [upgrade, volumes]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

cluster: {restore: log}

distinct_values: true
volumes:
  team-a/data: {}
  docs: {access: multi-node-reader-only}
  imported: {later: true}
  deleted: {}

jobs:
  team-a/web: {volumes: [data]}
  reader: {volumes: [docs], read_only: true}
  done: {volumes: [imported]}

steps:
  - register: imported
  - delete: deleted
  - run: done
  - stop: done
  - run: team-a/web
  - run: reader

upgraded:
  - api: GET /v1/volume/csi/deleted
    expect: {status: 404}
  - run: done

teardown: true
