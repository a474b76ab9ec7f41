# verdict: pass
description: A batch job completes, is purged, and runs again on the same volume.
volumes: {data: {}}
jobs: {report: {file: batch-twice.nomad.hcl}}
steps:
  - {run: report, expect: complete}
  - expect_claims: {data: 0}
  - {stop: report, purge: true}
  - {run: report, expect: complete}
  - expect_calls: {rpc: NodePublishVolume, count: 2}
