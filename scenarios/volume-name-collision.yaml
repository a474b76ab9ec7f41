description: >
  Two namespaces each create a volume, and happen to give it the same `name`. The two volumes must not share storage.
tags: [namespaces, volumes]

known_bugs:
  - id: 20530
    at: second-create

distinct_values: true
volumes:
  team-a/orders: {name: database}
  team-b/users: {name: database, later: true}

steps:
  - create: team-b/users
    id: second-create
