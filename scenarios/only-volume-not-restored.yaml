description: >
  A client can't restore its only host volume. The servers must not go on listing that as ready.
tags: [host-volumes, fault, restart]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: last-volume-stays-ready, at: restart}

volumes:
  data: {host: fake}

steps:
  - fault: {rpc: HostVolumeCreate, error: INTERNAL}
  - {restart: client-1, id: restart, within: 25s}
