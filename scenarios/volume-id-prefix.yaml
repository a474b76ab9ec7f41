description: >
  One volume's ID is the start of another's. A command that is given the shorter ID in full means that volume.
tags: [cli, volumes]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/23502
    description: A command refuses a volume's whole ID as ambiguous if another volume's ID starts with it.
    cli: {fixed_in: [1.6.13, 1.7.10, 1.8.2]}
    checks: [expectation/cli]
    at: deregister

volumes:
  data: {}
  data-old: {}

steps:
  - cli: volume status data
    expect: {matches: ['^ID += data$']}
  - cli: volume deregister data
    id: deregister
