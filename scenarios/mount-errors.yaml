description: >
  Attaching, staging or publishing a volume fails with each error that the CSI specification lists for it. The
  allocation must fail with that error, and leave nothing mounted, attached or claimed.
tags: [fault, staging]
# failed-attach shows that bug, after which no further step could run.
requires: {client: {without_bug: failed-attach-keeps-claim}}

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - fault: {rpc: ControllerPublishVolume, error: NOT_FOUND, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: ControllerPublishVolume, error: ALREADY_EXISTS, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: ControllerPublishVolume, error: RESOURCE_EXHAUSTED, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: ControllerPublishVolume, error: INTERNAL, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: NodeStageVolume, error: NOT_FOUND, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: NodeStageVolume, error: ALREADY_EXISTS, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: NodeStageVolume, error: FAILED_PRECONDITION, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: NodeStageVolume, error: INTERNAL, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: NodePublishVolume, error: NOT_FOUND, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: NodePublishVolume, error: ALREADY_EXISTS, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - fault: {rpc: NodePublishVolume, error: FAILED_PRECONDITION, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - run: web

teardown: true
