description: >
  The only controller and a node plugin answer that they are not ready, and another node plugin fails its probes. No job
  with a volume may be placed: those two clients can't mount the volume, and nothing can attach it to the third.
tags: [plugin, fault, scheduler]

# The controller runs on client-1.
cluster: {clients: 3, job_clients: 1}

plugin: {layout: split, needs: controller-publish}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  beside-it: {volumes: [data], node: client-1}
  elsewhere: {volumes: [data], node: client-2}

steps:
  - fault: {rpc: Probe, node: client-1, ready: false}
  - fault: {rpc: Probe, node: client-3, error: UNAVAILABLE}
  # A client looks at its plugins every 30 s.
  - api: GET /v1/plugin/csi/fake
    eventually: true
    within: 60s
    expect:
      json: {"values(Controllers)[].Healthy": [false], "length(values(Nodes)[?!Healthy])": 2}
  - api: GET /v1/plugin/csi/fake
    expect:
      json: {ControllersHealthy: 0, NodesHealthy: 1}
  - api: GET /v1/volume/csi/data
    expect:
      json: {Schedulable: false}
  - {run: beside-it, expect: blocked, reason: is unhealthy on client}
  - {run: elsewhere, expect: blocked, reason: unschedulable}
