# verdict: pass
description: Two groups have a volume each under one label, and the second group is scaled down and up again.
volumes: {front: {}, back: {}}
jobs: {shop: {file: two-groups.nomad.hcl}}
steps:
  - run: shop
  - {scale: shop, group: back, count: 0}
  - expect_claims: {front: 1, back: 0}
  - {scale: shop, group: back, count: 1}
  - restart_alloc: shop
