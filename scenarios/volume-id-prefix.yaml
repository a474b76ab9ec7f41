description: >
  One volume's ID is a prefix of another volume's ID. A command that is given the shorter ID in full must act on that
  volume.
tags: [cli, volumes]

known_bugs:
  - id: 23502
    at: deregister

distinct_values: true
volumes:
  data: {}
  data-old: {}

steps:
  - cli: volume status data
    expect: {matches: ['^ID += data$']}
  - cli: volume deregister data
    id: deregister
