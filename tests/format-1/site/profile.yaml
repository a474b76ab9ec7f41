format: 1
description: A site with three servers and a driver of its own.
cluster:
  servers: 3
  acl: true
  tls: true
  upgrade: drain
  config:
    client: |
      client { max_kill_timeout = "10s" }
plugin:
  command: [my-driver, "--endpoint=${CSI_ENDPOINT}"]
  env: {LEVEL: debug}
  parameters: {pool: scratch}
  secrets: {password: not-a-real-one}
  routes: [nas.example:2049]
