description: >
  `volume status` shows a volume's namespace exactly once.
tags: [cli, namespaces]

known_bugs:
  - id: 24432
    at: status

distinct_values: true
volumes:
  team-a/data: {}

steps:
  - cli: volume status -namespace team-a data
    id: status
    expect:
      matches:
        - '^Namespace += team-a$'
        - '(?s)\A(?!.*^Namespace .*^Namespace )'  # No second line starts with "Namespace".
