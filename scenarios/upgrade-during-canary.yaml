description: >
  The cluster is upgraded while a canary waits to be promoted and a dispatched batch job runs. Both go on to their end
  on mixed versions.
tags: [upgrade, deployment, batch]
requires: {from: {without_bug: 13028/restart}}

# A restarted client miscounts the users of a staged volume, which unstage-after-restart is about.
plugin: {capabilities: [controller-publish, list]}

distinct_values: true
volumes:
  shared: {access: multi-node-multi-writer}
  single: {access: single-node-writer}

jobs:
  web: {volumes: [shared], update: canary}
  report: {volumes: [single], type: batch, parameterized: true, keeps_running: true}

steps:
  - run: report
  - dispatch: report
  - run: web
  - deploy: web
mixed:
  - finish: report
  - dispatch: report
  - promote: web
upgraded:
  - finish: report

teardown: true
