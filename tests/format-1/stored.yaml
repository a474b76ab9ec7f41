format: 1
description: One volume ID in two namespaces, across an upgrade.
tags: [stored]
requires: {client: ">=1.3"}
known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/18741
    client: {fixed_in: [1.6.11, 1.7.8, 1.8.0]}
    checks: [isolation, data, protocol/one-volume-a-path]
    at: second-mount
cluster: {servers: 1, clients: 1}
plugin: {layout: monolith}
volumes:
  team-a/data: {access: multi-node-multi-writer}
  team-b/data: {access: multi-node-multi-writer}
jobs:
  team-a/app: {volumes: [data], node: client-1}
  team-b/app: {volumes: [data]}
steps:
  - run: team-a/app
  - fault: {rpc: NodePublishVolume, delay: 100ms, times: 1}
  - {run: team-b/app, id: second-mount}
  - api: GET /v1/status/peers
    expect: {status: 200, json: {length(@): 1}}
mixed:
  - expect_claims: {team-a/data: 1}
  - expect_mounts: {client-1: []}
    when: {client: ">=1.10"}
