grains:
  id: web-1
  os: Ubuntu
  os_family: Debian
  num_cpus: 4
  roles: [web, db]
  ipv4: [10.0.0.5, 127.0.0.1]
  nested: {a: {b: 1}}
pillar:
  app: {lookup: {pkg: custom}, conf: {workers: 8}, ports: [80, 443]}
  users:
    - {name: zoe, uid: 1002, team: Ops, admin: true}
    - {name: Al, uid: 1000, team: dev, admin: false}
    - {name: bo, uid: 1001, team: ops}
  motd: "line one\nline two\n\n  indented\n"
  order: {z: 1, a: 2, m: 3}
  typed: {1: one, true2: x, 1.5: half, null: nothing}
  nothing: null
  long: The quick brown fox jumps over the lazy dog, then it does so again and again until the line is far too long.
