# verdict: fail expectation/calls
description: The plugin gets another secret than the scenario expects. Both are redacted, and still differ.
volumes: {data: {secrets: {password: hunter2-real}}}
steps:
  - expect_calls: {rpc: CreateVolume, request: {secrets.password: hunter2-expected}}
