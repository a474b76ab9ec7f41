# verdict: pass
description: A refusal, a blocked job and a failed job each give the reason that the scenario names.
volumes: {data: {}, other: {}}
jobs: {first: {volumes: [data]}, second: {volumes: [data]}, third: {volumes: [other]}}
steps:
  - run: first
  - {run: second, expect: blocked, reason: exhausted its available writer claims}
  - {stop: second}
  - fault: {rpc: CreateSnapshot, error: RESOURCE_EXHAUSTED, times: 1}
  - {snapshot: data, expect: refused, reason: injected}
  - fault: {rpc: NodePublishVolume, error: INVALID_ARGUMENT}
  - {run: third, expect: failed, reason: injected}
  - stop: third
