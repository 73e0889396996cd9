nodegroups:
  webs: web*
  named: [web-1, db.example.com]
  either: G@os:Ubuntu or db*
  nested: N@either and not N@named
  pattern: 'web-\d'
  words: ['G@os:Cent OS', or, web-1]
minions:
  web-1:
    grains:
      os: Ubuntu
      cpus: 4
      virtual: true
      roles: [web, cache]
      url: http://x:80/a
      disks: [{name: sda, size: 10}, {name: sdb}]
      net: {eth0: {ip: 10.0.0.5, tags: [a, b]}, lo: {ip: 127.0.0.1}}
      ports: {80: http}
      ipv4: [10.0.0.5, 127.0.0.1]
      ipv6: ['fe80::1']
    pillar: {site: North, app: {tier: 'w*'}}
  Web-22:
    grains: {os: Cent OS, cpus: 16, virtual: false, roles: [], empty: {}, nothing: null, ipv4: [10.0.1.9]}
    pillar: {site: south, app: {tier: web}}
  db.example.com:
    grains: {os: Debian, roles: [db], ipv4: [192.168.1.1]}
    pillar: {other: 1}
  'odd[1]':
    grains: {}
    pillar: {other: 1}
