description: >
  `volume status` shows a volume's namespace, once.
tags: [cli, namespaces]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/24432
    description: "`volume status` prints the volume's namespace twice."
    cli: {since: 1.6.1, fixed_in: [1.7.16, 1.8.8, 1.9.4]}
    checks: [expectation/cli]
    at: status

volumes:
  team-a/data: {}

steps:
  - cli: volume status -namespace team-a data
    id: status
    expect:
      matches:
        - '^Namespace += team-a$'
        - '(?s)\A(?!.*^Namespace .*^Namespace )'  # and no second such line
