# verdict: fail continuity/mount-changed mounts/staging-missing protocol/unpublish-before-unstage
description: Nothing is wrong until one of the jobs stops, and no step stops one.
teardown: true
volumes: {data: {access: multi-node-multi-writer}}
jobs: {a: {volumes: [data]}, b: {volumes: [data]}}
steps: [run: a, run: b, restart: client-1]
