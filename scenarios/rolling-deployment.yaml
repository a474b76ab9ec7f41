description: >
  Jobs with a single-writer, a shared and `per_alloc` volumes are each rolled to a new version. Every new allocation
  must get the data of the one that it replaces.
tags: [deployment, claims]

# A replacement on the same client races with the unstage and the detach of the allocation before it, which
# publish-during-unstage and late-detach are about. This plugin does neither.
plugin: {capabilities: [list]}

distinct_values: true
volumes:
  single: {access: single-node-writer}
  shared: {access: multi-node-multi-writer}
  own[0]: {}
  own[1]: {}

jobs:
  db: {volumes: [single], update: rolling}
  web: {volumes: [shared], count: 2, update: rolling}
  queue: {volumes: [own], count: 2, per_alloc: true, update: rolling}

steps:
  - run: db
  - run: queue
  - run: web
  - deploy: db
  - deploy: queue
  - deploy: web
  - revert: db
  - {scale: web, count: 1}

teardown: true
