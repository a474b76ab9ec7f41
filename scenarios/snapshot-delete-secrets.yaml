description: >
  The secrets that are given to `volume snapshot delete` reach the plugin.
tags: [cli, snapshots]

known_bugs:
  - id: 25976
    at: deleted

distinct_values: true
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
