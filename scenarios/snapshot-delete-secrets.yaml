description: >
  The secrets that are given to `volume snapshot delete` reach the plugin.
tags: [cli, snapshots]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/25976
    description: The server drops the secrets of `volume snapshot delete`, so the plugin gets none.
    server: {fixed_in: [1.8.14, 1.9.10, 1.10.2]}
    checks: [expectation/calls]
    at: deleted

volumes:
  data: {}

steps:
  - snapshot: data
  - cli: volume snapshot list -plugin fake -verbose
    expect: {contains: ["{{ snapshots.data.id }}"]}
  - cli: volume snapshot delete -secret user=admin fake {{ snapshots.data.id }}
  - expect_calls:
      rpc: DeleteSnapshot
      request:
        keys(secrets || `{}`): [user]
    id: deleted
