# verdict: fail expectation/api
# says: can't be evaluated
steps:
  - {api: GET /v1/nodes, expect: {json: {"length(@)": 2}}}
  - {api: GET /v1/nodes, expect: {json: {"[?Version >= `1.9`].Name": [client-1]}}}
