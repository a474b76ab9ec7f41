# verdict: pass
steps:
  - api: GET /v1/event/stream
