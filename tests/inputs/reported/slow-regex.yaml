# verdict: fail expectation/cli
steps:
  - {cli: node status, expect: {matches: ['(\w+\s*)+down$']}}
