description: >
  A client that takes no new allocations still runs its controller, so volumes can still be created.
tags: [plugin, volumes]

known_bugs:
  - id: 17996
    at: create

# A monolith would also run a controller on each client that a profile adds.
plugin: {layout: split}
distinct_values: true
volumes:
  data: {later: true}

steps:
  - cli: node eligibility -disable {{ nodes["client-1"].id }}
  - create: data
    id: create
