description: >
  A controller does not have to support listing volumes. `volume status -verbose` must succeed with a controller that
  does not.
tags: [cli, plugin]

known_bugs:
  - id: 15040
    at: status

plugin: {capabilities: [staging, controller-publish]}

distinct_values: true
volumes:
  data: {}

steps:
  - cli: volume status -verbose
    id: status
    expect: {contains: [data], lacks: [unimplemented]}
