description: >
  The controller, and then the node plugin, fails to expand a volume. Nomad must pass each error on, and keep the
  volume's old size until an expansion has succeeded.
tags: [fault, volumes]
requires: {server: ">=1.6.3", client: {since: 1.6.3, without_bug: 25253}}

distinct_values: true
volumes:
  data: {mount_options: {fs_type: ext4}}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: ControllerExpandVolume, error: INVALID_ARGUMENT, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: ControllerExpandVolume, error: NOT_FOUND, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: ControllerExpandVolume, error: FAILED_PRECONDITION, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: ControllerExpandVolume, error: OUT_OF_RANGE, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: ControllerExpandVolume, error: INTERNAL, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: ControllerExpandVolume, error: UNKNOWN, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: NodeExpandVolume, error: INVALID_ARGUMENT, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: NodeExpandVolume, error: FAILED_PRECONDITION, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: NodeExpandVolume, error: OUT_OF_RANGE, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: NodeExpandVolume, error: INTERNAL, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: NodeExpandVolume, error: UNKNOWN, times: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: injected}
  - fault: {rpc: NodeExpandVolume, error: NOT_FOUND, times: 1}
  - {expand: data, to: 2GiB}

teardown: true
