description: >
  The volumes that the plugin knows of can be listed a page at a time, each with the nodes that it is attached to.
tags: [api, cli, volumes]

plugin: {fake_only: true}

distinct_values: true
volumes:
  data: {capacity: 2GiB}
  logs: {}

jobs:
  web: {volumes: [data], node: client-1}

steps:
  - run: web
  - api: GET /v1/volumes/external?plugin_id=fake&per_page=1
    keep: {next: NextToken}
    expect:
      json:
        Volumes[].[ExternalID, CapacityBytes, PublishedExternalNodeIDs, keys(VolumeContext)]:
          - ["{{ volumes.data.external_id }}", 2147483648, [client-1], [folder]]
  - api: GET /v1/volumes/external?plugin_id=fake&per_page=1&next_token={{ kept.next }}
    expect:
      json: {"Volumes[].ExternalID": ["{{ volumes.logs.external_id }}"], NextToken: ""}
  - expect_calls:
      rpc: ListVolumes
      request: {max_entries: 1}
  - cli: volume status -verbose
    expect: {matches: ['^default-\S* +OK +client-1$']}

teardown: true
