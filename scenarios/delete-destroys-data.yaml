description: >
  An operator tries to delete a volume that a job is using, and the plugin does whatever Nomad asks. The job must keep
  its data.
tags: [volumes, claims]

known_bugs:
  - id: delete-before-claim-check
    at: delete
    checks: [data/lost]

# A real driver may refuse to delete a volume that is attached.
plugin: {fake_only: true}

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - delete: data
    expect: refused
    id: delete

teardown: true
