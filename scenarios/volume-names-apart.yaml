description: >
  Two namespaces each create a volume, and put the namespace into its `name`. This is the workaround for the bug of
  volume-name-collision.
tags: [namespaces, volumes, workaround]

distinct_values: true
volumes:
  team-a/orders: {name: team-a-database}
  team-b/users: {name: team-b-database, later: true}

steps:
  - create: team-b/users
