# verdict: fail expectation/refused
# says: refused for another reason
description: Nomad refuses a snapshot, but because the volume does not exist.
volumes: {data: {later: true}}
steps: [{snapshot: data, expect: refused, reason: not supported}]
