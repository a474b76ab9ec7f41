# verdict: fail mounts/leaked
# says: the fault of step 2 on NodeStageVolume was never hit
# The same real leak as leak-control, plus an error fault on ANOTHER volume that no job uses, so it never fires
volumes: {data: {}, unused: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - fault: {rpc: NodeStageVolume, volume: unused, error: INTERNAL}
  - fault: {rpc: NodeUnpublishVolume, delay: 8s}
  - drain: client-1
