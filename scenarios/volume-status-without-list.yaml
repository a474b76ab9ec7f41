description: >
  Listing volumes is optional for a controller. `volume status -verbose` succeeds with one that can't.
tags: [cli, plugin]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/15040
    description: "`volume status -verbose` exits 1 with a 500, \"unimplemented\", if a controller lacks LIST_VOLUMES."
    checks: [expectation/cli]
    at: status

plugin: {capabilities: [staging, controller-publish]}

volumes:
  data: {}

steps:
  - cli: volume status -verbose
    id: status
    expect: {contains: [data], lacks: [unimplemented]}
