description: >
  Snapshots are taken, listed a page at a time and deleted, and new volumes are made from a snapshot and from another
  volume. The plugin must get each request whole, and the caller each answer.
tags: [snapshots, volumes, cli]

plugin: {fake_only: true}

distinct_values: true
volumes:
  data: {}

steps:
  - snapshot: data
  - cli: volume snapshot create -parameter tier=cold -secret user=archivist data second
  - expect_calls: {rpc: CreateSnapshot, code: OK, count: 2}
  - api: GET /v1/volumes/snapshot?plugin_id=fake&per_page=1
    keep: {next: NextToken}
    expect:
      json:
        Snapshots[].[ID, ExternalSourceVolumeID, IsReady, SizeBytes > `0`, CreateTime > `0`]:
          - ["{{ snapshots.data.id }}", "{{ volumes.data.external_id }}", true, true, true]
  - api: GET /v1/volumes/snapshot?plugin_id=fake&per_page=1&next_token={{ kept.next }}
    keep: {second: "Snapshots[0].ID"}
    expect:
      json: {"Snapshots[].starts_with(ID, 'second')": [true], NextToken: ""}
  - expect_calls:
      rpc: ListSnapshots
      request: {max_entries: 1}
  - cli: volume create -
    stdin: |
      type         = "csi"
      id           = "restored"
      name         = "restored"
      plugin_id    = "fake"
      snapshot_id  = "{{ snapshots.data.id }}"
      capacity_min = "1GiB"
      capacity_max = "4GiB"

      capability {
        access_mode     = "single-node-writer"
        attachment_mode = "file-system"
      }

      capability {
        access_mode     = "multi-node-reader-only"
        attachment_mode = "file-system"
      }

      mount_options {
        fs_type     = "ext4"
        mount_flags = ["noatime", "nodev"]
      }

      topology_request {
        required {
          topology {
            segments {
              site = "mountproof"
            }
          }
        }

        preferred {
          topology {
            segments {
              site = "mountproof"
            }
          }
        }
      }

      secrets {
        key = "for-the-restore"
      }
  - api: PUT /v1/volume/csi/clone/create
    body:
      Volumes:
        - ID: clone
          Name: clone
          PluginID: fake
          CloneID: "{{ volumes.data.external_id }}"
          RequestedCapacityMin: 1073741824
          RequestedCapacityMax: 4294967296
          RequestedCapabilities: [{AccessMode: single-node-writer, AttachmentMode: file-system}]
    expect:
      json: {"Volumes[].Capacity": [1073741824]}
  - api: DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id={{ kept.second }}
  - api: GET /v1/volumes/snapshot?plugin_id=fake
    expect:
      json: {"Snapshots[].ID": ["{{ snapshots.data.id }}"]}
