description: >
  A client that takes no new allocations still runs its controller, so volumes can still be created.
tags: [plugin, volumes]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/17996
    description: No call is sent to a controller on an ineligible client, so creating a volume fails.
    server: {fixed_in: [1.4.12, 1.5.8, 1.6.1]}
    checks: [expectation/refused]
    at: create

volumes:
  data: {later: true}

steps:
  - cli: node eligibility -disable {{ nodes["client-1"].id }}
  - create: data
    id: create
