description: >
  A client is upgraded while a job runs on it, and the plugin's controller on another client stays up. The job must
  keep its task and its volume.
tags: [upgrade, restart, claims]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

known_bugs:
  - id: 13028/upgrade
    at: upgrade

cluster: {clients: 2}

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-1}

steps:
  - run: web
  - upgrade: client-1
    id: upgrade

teardown: true
