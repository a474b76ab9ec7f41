description: The namespace collision, among 23 steps that have nothing to do with it.

cluster: {clients: 2}
plugin: {layout: split}

volumes:
  team-a/data: {access: multi-node-multi-writer}
  team-b/data: {access: multi-node-multi-writer}
  team-a/logs: {access: single-node-writer}
  cache: {access: multi-node-multi-writer}
  spare: {}

jobs:
  team-a/app: {volumes: [data], node: client-2}
  team-a/report: {volumes: [data], node: client-1}
  team-a/shipper: {volumes: [logs], node: client-2}
  team-b/app: {volumes: [data], node: client-2}
  web: {volumes: [cache], node: client-1}
  api: {volumes: [cache], node: client-2}

steps:
  - run: web
  - run: team-b/app
  - run: team-a/shipper
  - expect_claims: {team-b/data: 1}
  - stop: team-b/app
  - restart: server-1
  - run: api
  - run: team-a/report
  - stop: web
  - run: team-a/app
  - fault: {rpc: NodePublishVolume, delay: 500ms}
  - run: web
  - heal: all
  - stop: team-a/shipper
  - restart: client-1
  - stop: api
  - run: team-a/shipper
  - expect_claims: {team-a/data: 2}
  - run: team-b/app
  - run: api
  - stop: team-a/report
  - stop: web
  - stop: api
  - stop: team-a/shipper
  - expect_claims: {cache: 0}
