# nomad: 1.7.7
# verdict: fail data/foreign isolation/wrong-volume protocol/one-volume-a-path
# staging-collision, but the second job is submitted with `nomad job run`
volumes:
  team-a/data: {access: multi-node-multi-writer}
  team-b/data: {access: multi-node-multi-writer}
jobs:
  team-a/app: {volumes: [data]}
steps:
  - run: team-a/app
  - cli: job run -detach -
    stdin: |
      job "app" {
        namespace = "team-b"
        datacenters = ["dc1"]
        group "app" {
          volume "data" {
            type = "csi"
            source = "data"
            access_mode = "multi-node-multi-writer"
            attachment_mode = "file-system"
          }
          task "app" {
            driver = "exec"
            config {
              command = "/bin/sleep"
              args = ["1000"]
            }
            volume_mount {
              volume = "data"
              destination = "/data"
            }
          }
        }
      }
  - expect_claims: {team-a/data: 1, team-b/data: 1}
  - expect_mounts: {client-1: [staging/data/*, per-alloc/*/data/*, per-alloc/*/data/*]}
