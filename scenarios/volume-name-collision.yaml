description: >
  Two namespaces each create a volume, and happen to give it the same `name`. They must not end up sharing storage.
tags: [namespaces, volumes]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/20530
    description: The plugin takes a name that it has seen for a retry, so two namespaces get one backing volume.
    checks: [isolation/shared-backing]
    at: second-create

volumes:
  team-a/orders: {name: database}
  team-b/users: {name: database, later: true}

steps:
  - create: team-b/users
    id: second-create
