description: >
  A new plugin fails its probes for longer than its health timeout, and then recovers. It must be started again.
tags: [plugin, fault]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/25293
    description: The plugin is killed and never restarted.
    client: {fixed_in: [1.7.19, 1.8.11, 1.9.7]}
    checks: [expectation/plugin]
    at: redeploy

plugin: {layout: node-only, health_timeout: 9s}

steps:
  # Nomad probes every 5 s, so two failures outlast the timeout.
  - fault: {rpc: Probe, error: INTERNAL, times: 2}
  - redeploy_plugin: all
    id: redeploy
    within: 30s
