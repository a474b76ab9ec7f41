# Save as .github/workflows/mountproof.yml. It expects mountproof in requirements.txt, and scenarios in scenarios/.
# NEW may be the path of a binary that an earlier step builds.
name: mountproof

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  OLD: "1.7.7"
  NEW: "1.9.7"
  MOUNTPROOF_CACHE: ${{ github.workspace }}/.cache/mountproof

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt

      # Saved before the run, so that a failing run keeps its downloads too.
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: ${{ env.MOUNTPROOF_CACHE }}
          key: mountproof-${{ runner.arch }}-${{ env.OLD }}-${{ env.NEW }}-${{ hashFiles('requirements.txt') }}
      - run: mountproof fetch "$OLD" "$NEW" --backend namespaces
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ${{ env.MOUNTPROOF_CACHE }}
          key: ${{ steps.cache.outputs.cache-primary-key }}

      # An earlier run's cases on OLD are reused, wherever they would run the same again.
      - id: baseline
        uses: actions/cache/restore@v4
        with:
          path: baseline
          key: baseline-${{ env.OLD }}-${{ matrix.shard }}-${{ hashFiles('requirements.txt', 'scenarios/**') }}
      - name: Qualify this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          if [ -f baseline/results.json ]; then set -- --baseline baseline; fi
          sudo --preserve-env=MOUNTPROOF_CACHE "$(command -v mountproof)" \
            qualify "$NEW" scenarios --from "$OLD" --shard "$SHARD" --out results "$@"
      - if: ${{ !cancelled() && steps.baseline.outputs.cache-hit != 'true' }}
        run: cp -r results baseline
      - if: ${{ !cancelled() && hashFiles('baseline/results.json') != '' && steps.baseline.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v4
        with:
          path: baseline
          key: ${{ steps.baseline.outputs.cache-primary-key }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: results
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: mountproof report shards/* --out results
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: mountproof-results
          path: results
          overwrite: true
