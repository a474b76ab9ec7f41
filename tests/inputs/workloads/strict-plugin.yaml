# verdict: pass
description: A strict plugin has nothing to refuse in a volume's whole life.
cluster: {clients: 2}
plugin: {strict: true, layout: split}
volumes: {data: {mount_options: {fs_type: ext4}}}
jobs: {here: {volumes: [data], node: client-1}, there: {volumes: [data], node: client-2}}
steps:
  - run: here
  - {expand: data, to: 2GiB}
  - snapshot: data
  - stop: here
  - run: there
  - stop: there
  - delete: data
