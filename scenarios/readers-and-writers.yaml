description: >
  A volume's `ReadAllocs` and `WriteAllocs` name the allocations that read and write it, and agree with `Allocations`.
  This scenario guards against https://github.com/hashicorp/nomad/issues/9215.
tags: [api, claims]

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: multi-node-single-writer}

jobs:
  writer: {volumes: [data], node: client-1}
  reader: {volumes: [data], read_only: true, node: client-2}

steps:
  - run: writer
  - run: reader
  - api: GET /v1/volume/csi/data
    expect:
      json:
        keys(WriteAllocs): ["{{ allocs.writer[0].id }}"]
        keys(ReadAllocs): ["{{ allocs.reader[0].id }}"]
        sort(Allocations[].JobID): [reader, writer]
  - api: GET /v1/volumes?type=csi
    expect:
      json:
        "[].[CurrentReaders, CurrentWriters]": [[1, 1]]
  - stop: reader
  - api: GET /v1/volume/csi/data
    eventually: true
    expect:
      json:
        keys(WriteAllocs): ["{{ allocs.writer[0].id }}"]
        keys(ReadAllocs): []
  - api: GET /v1/volumes?type=csi
    expect:
      json:
        "[].[CurrentReaders, CurrentWriters]": [[0, 1]]
        "[].[ExternalID, PluginID, Schedulable]": [["{{ volumes.data.external_id }}", fake, true]]
        "[].[AccessMode, AttachmentMode]": [[multi-node-single-writer, file-system]]
        "[].[NodesHealthy, NodesExpected, ControllersHealthy, ControllersExpected]": [[2, 2, 2, 2]]

teardown: true
