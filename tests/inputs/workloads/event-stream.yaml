# verdict: pass
description: A query reads the event stream as a list of documents.
jobs: {web: {}}
steps:
  - run: web
  - api: GET /v1/event/stream?topic=Job&index=1
    expect:
      json:
        contains([].Events[].Key, 'web'): true
