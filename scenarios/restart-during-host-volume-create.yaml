description: >
  The server is restarted while the plugin is creating a host volume. Either both sides have the volume, or neither.
tags: [host-volumes, race, fault, restart]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: create-cut-off, at: release}

volumes:
  data: {host: fake, later: true}

steps:
  - fault: {rpc: HostVolumeCreate, hold: creating}
  - {create: data, expect: any, wait: false}
  - expect_held: creating
  - restart: server-1
  - {release: creating, id: release, within: 25s}
