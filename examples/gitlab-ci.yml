# Save as .gitlab-ci.yml. It expects mountproof in requirements.txt, and scenarios in scenarios/.
# NEW may be the path of a binary that an earlier job builds.
# The shards need a runner whose containers are privileged.
stages: [test, report]

variables:
  OLD: "1.7.7"
  NEW: "1.9.7"
  MOUNTPROOF_CACHE: $CI_PROJECT_DIR/.cache/mountproof

default:
  image: python:3.12
  before_script:
    - pip install -r requirements.txt

shard:
  stage: test
  parallel: 2
  timeout: 30m
  cache:
    key:
      prefix: mountproof-$OLD-$CI_NODE_INDEX
      files: [requirements.txt]
    paths: [.cache]
    when: always
  script:
    # On cgroup v2, a cgroup that holds processes can't hand controllers down, so the job moves its own one level down.
    - |
      if [ "$(cat /proc/self/cgroup)" = 0::/ ]; then
        mkdir /sys/fs/cgroup/job
        for pid in $(cat /sys/fs/cgroup/cgroup.procs); do
          echo "$pid" 2>/dev/null >/sys/fs/cgroup/job/cgroup.procs || [ ! -e "/proc/$pid" ]
        done
      fi
    # An earlier run's cases on OLD are reused, wherever they would run the same again.
    - if [ -f .cache/baseline/results.json ]; then set -- --baseline .cache/baseline; fi
    - >-
      mountproof qualify "$NEW" scenarios --from "$OLD"
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX" "$@"
  after_script:
    - test -f "shards/$CI_NODE_INDEX/results.json" && rm -rf .cache/baseline && cp -r "shards/$CI_NODE_INDEX" .cache/baseline
  artifacts:
    when: always
    paths: [shards]
    expire_in: 1 day

report:
  stage: report
  when: always
  script:
    - mountproof report shards/* --out results
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/junit.xml
