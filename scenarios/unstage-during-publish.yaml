description: >
  One job stops while a second is publishing the same volume on the same client.
  The volume must stay staged for the second.
tags: [race, staging]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/20424
    description: The volume is unstaged during the second job's publish, and that job's writes miss the volume.
    client: {fixed_in: [1.6.11, 1.7.8, 1.8.0]}
    checks:
      - protocol/unpublish-before-unstage
      - isolation/wrong-volume
      - mounts/staging-missing
      - data/lost
      - expectation/calls
    at: stop-first

volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first
  - fault: {rpc: NodePublishVolume, hold: publish}
  - run: second
    wait: false
  - expect_held: publish
  - stop: first
    id: stop-first
  - expect_calls: {rpc: NodeUnstageVolume, count: 0}
    throughout: 2s
  - release: publish
  - expect_allocs: {second: 1}
