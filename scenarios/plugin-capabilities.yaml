description: >
  `plugin status -verbose` lists the capabilities that a plugin has, and no others.
tags: [cli, plugin]

known_bugs:
  - id: capabilities-fall-through
    at: status

plugin: {capabilities: [staging, controller-publish]}

steps:
  - cli: plugin status -verbose fake
    id: status
    expect:
      contains: [CONTROLLER_ATTACH_DETACH, STAGE_UNSTAGE_VOLUME]
      lacks: [LIST_VOLUMES, CREATE_DELETE_SNAPSHOT, EXPAND_VOLUME]
