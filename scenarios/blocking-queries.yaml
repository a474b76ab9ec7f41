description: >
  A blocking query about volumes, claims or the plugin must answer with the change that it waited for. A list must
  follow its filter, prefix and page size.
tags: [api, volumes, host-volumes]
requires: {server: ">=1.10", client: ">=1.10"}

volumes:
  data: {}
  more: {later: true}
  team/more: {later: true}
  files: {host: mkdir}
  later: {host: mkdir, later: true}

jobs:
  web: {volumes: [data, files], sticky: true}

steps:
  - api: GET /v1/volume/csi/data
    keep: {data: ModifyIndex}
  - api: GET /v1/volumes?type=csi&index={{ kept.data }}&wait=30s
    wait: false
    expect: {json: {"[].ID": [data, more]}}
  - create: more
  - api: GET /v1/volume/csi/more
    keep: {more: ModifyIndex}
  - api: GET /v1/volume/csi/data?index={{ kept.more }}&wait=30s
    wait: false
    expect: {json: {length(WriteAllocs): 1}}
  - api: GET /v1/volumes/claims?index={{ kept.more }}&wait=30s
    wait: false
    expect: {json: {"[].[JobID, TaskGroupName, VolumeName, Namespace]": [[web, app, files, default]]}}
  - run: web
  - api: GET /v1/volume/csi/data
    keep: {claimed: ModifyIndex}
  - api: GET /v1/volumes?type=host&index={{ kept.claimed }}&wait=30s
    wait: false
    expect: {json: {"sort([].Name)": [files, later]}}
  - create: later

  - create: team/more
  - {api: "GET /v1/volumes?type=csi&prefix=mo&namespace=*", expect: {json: {"[].Namespace": [default, team]}}}
  - {api: "GET /v1/volumes?type=csi&per_page=1", expect: {json: {"[].ID": [data]}}}
  - {api: "GET /v1/volumes?type=csi&per_page=1&next_token=default.more", expect: {json: {"[].ID": [more]}}}
  - {api: "GET /v1/volumes?type=csi&prefix=mo", expect: {json: {"[].ID": [more]}}}
  - {api: 'GET /v1/volumes?type=csi&filter=ID=="more"', expect: {json: {"[].ID": [more]}}}
  - {api: "GET /v1/volumes?type=csi&filter=(", expect: {status: 400}}
  - {api: "GET /v1/volumes?type=csi&plugin_id=none", expect: {json: {"@ || `[]`": []}}}
  - {api: "GET /v1/plugins?type=csi&prefix=none", expect: {json: {"@ || `[]`": []}}}
  - {api: "GET /v1/volumes/claims?job_id=web&task_group=app&volume_name=files", expect: {json: {length(@): 1}}}
  - {api: "GET /v1/volumes/claims?job_id=none", expect: {json: {"@ || `[]`": []}}}
  - {api: "GET /v1/volumes/claims?task_group=none", expect: {json: {"@ || `[]`": []}}}
  - {api: "GET /v1/volumes/claims?volume_name=none", expect: {json: {"@ || `[]`": []}}}

teardown: true
