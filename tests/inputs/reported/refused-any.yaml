# verdict: pass
# "expand beyond is refused" - passes although the refusal is for another cause
volumes: {data: {later: true}}
steps:
  - {snapshot: data, expect: refused}
  - {detach: data, node: client-1, expect: refused}
