# verdict: pass
description: A task ignores its signal, and uses all of its kill_timeout.
cluster:
  config:
    client: client { max_kill_timeout = "1m" }
volumes: {data: {}}
jobs: {db: {file: kill-timeout.nomad.hcl}}
steps: [run: db, stop: db]
