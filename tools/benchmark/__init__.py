"""Measures speed and memory against their targets: python -m tools.benchmark.

docs/reference/measurements.md has the current figures. A whole run takes about two hours, and needs Linux, root,
`perf`, a full git clone and a quiet machine. The baseline, which is commit 47e42e4, is unpacked beside this code, and
the two run in turn on the `namespaces` backend. The figures are saved in a new folder under mountproof-results/.
Given such a folder as `--out`, the benchmark goes on from the last run that ended.

The parts measure these things:

- `start-up` times `--help`, `lint` of one file, and a process that only imports the libraries, 15 times each.
- `history` judges generated histories of 50 and 500 steps.
- `size` runs 1 client with 5 volumes and 5 jobs, and then a cluster ten times that size.
- `catalogue` runs the scenarios that both releases of mountproof have, with the default `--jobs`.
- `report` merges enough copies of those results to make 300 cases.
- `import` reads 3,000 job files, and 300.
- `qualify` has each release try its whole catalogue on a copy of Nomad with one more byte: first alone, then with
  `--baseline`, and the present one with `--budget 3m` too.

`perf` samples the harness and all its descendants at every millisecond of CPU time. Whatever is not Nomad or started
for it counts as mountproof's share, most of which goes to observing. Memory is sampled every
2 s, as the proportional set size.
"""
