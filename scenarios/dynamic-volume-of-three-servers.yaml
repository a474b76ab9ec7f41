description: >
  A dynamic host volume is refused for as long as a server or its client is older than 1.10, and can be made as soon as
  the last of three servers is upgraded.
tags: [host-volumes, upgrade]
requires: {from: "<1.10", to: ">=1.10"}

known_bugs:
  - {id: 27773, at: create}

cluster: {servers: 3}

volumes:
  data: {host: mkdir, later: true}

steps:
  - upgrade: server-1
  - {create: data, expect: refused}
  - upgrade: client-1
  - upgrade: server-2
  - {create: data, expect: refused}
  - upgrade: server-3
  - {create: data, id: create}
