description: >
  The plugin has two controllers, and each of them stops answering in turn. Requests must go to the other one.
tags: [plugin, fault, volumes]
# A server from before that fix picks a controller at random, healthy or not.
requires: {server: {without_bug: 17996}}

known_bugs:
  - {id: unhealthy-controller-decides, at: one-is-unhealthy}

cluster: {clients: 2}

plugin: {layout: split, controllers: 2}

distinct_values: true
volumes:
  one: {later: true}
  two: {later: true}

steps:
  - fault: {rpc: Probe, node: client-1, error: UNAVAILABLE}
  - api: GET /v1/plugin/csi/fake
    eventually: true
    within: 60s
    expect:
      json: {ControllersHealthy: 1}
  - {create: one, id: one-is-unhealthy}
  - expect_calls: {rpc: CreateVolume, node: client-1, count: 0}
  - heal: all
  - expect_plugin: healthy
  - lose: client-2
  - create: two
  - expect_calls: {rpc: CreateVolume, node: client-1}
