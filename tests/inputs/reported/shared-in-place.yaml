# verdict: fail protocol/unpublish-before-unstage mounts/staging-missing continuity/mount-changed
description: Two jobs share an NFS-like volume on one client; the fleet is upgraded in place; then one job stops.
volumes: {shared: {access: multi-node-multi-writer}}
jobs: {a: {volumes: [shared]}, b: {volumes: [shared]}}
steps: [{run: a}, {run: b}]
upgraded: [{stop: a}]
