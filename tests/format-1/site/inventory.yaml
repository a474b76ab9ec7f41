format: 1
machines:
  - admin@192.0.2.7:2222
  - {name: ubuntu, host: 192.0.2.8, user: ci, port: 22, key: keys/ci, jump: ci@bastion.example, sudo: false, cache: /srv/uploads}
