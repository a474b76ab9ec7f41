# verdict: pass
description: The case ends on a dispatch, so its last observation has to let that job finish.
volumes: {data: {}}
jobs: {convert: {file: dispatch.nomad.hcl}}
steps:
  - run: convert
  - {api: POST /v1/job/convert/dispatch, body: {}}
