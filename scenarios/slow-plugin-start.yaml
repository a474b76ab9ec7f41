description: >
  A new plugin fails its probes for longer than its health timeout, and then recovers. Nomad must restart the plugin.
tags: [plugin, fault]

known_bugs:
  - id: 25293
    at: redeploy

plugin: {layout: node-only, health_timeout: 9s}

steps:
  # Nomad probes every 5 s, so two failures outlast the timeout.
  - fault: {rpc: Probe, node: client-1, error: INTERNAL, times: 2}
  - redeploy_plugin: all
    id: redeploy
    within: 30s
  # Clients log their tasks' events since 1.5.
  - expect_log: {contains: [did not become healthy before configured 9s health timeout]}
    when: {client: ">=1.5"}
