description: >
  A volume that is tied to a zone can be used on any client in that zone, whatever other segments the client has,
  and on no client outside it.
tags: [scheduler, volumes]

known_bugs:
  - id: 24522
    at: in-zone

plugin:
  topology:
    client-1: {zone: east, rack: r1}

distinct_values: true
volumes:
  near: {topology: {zone: east}}
  far: {topology: {zone: west}}

jobs:
  in-zone: {volumes: [near]}
  out-of-zone: {volumes: [far]}

steps:
  - run: out-of-zone
    expect: blocked
  - run: in-zone
    id: in-zone
    within: 12s

teardown: true
