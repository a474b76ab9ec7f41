description: >
  A client is drained and made eligible again. Its plugin must come back, or no volume can be mounted there.
tags: [drain, plugin]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/27499
    description: System jobs are not evaluated for the node again, so its plugin never returns.
    server: {since: 1.11.2, fixed_in: [1.11.3]}
    checks: [expectation/plugin]
    at: undrain

steps:
  - drain: client-1
  - undrain: client-1
    id: undrain
    within: 30s
