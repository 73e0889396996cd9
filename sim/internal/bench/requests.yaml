name: each-request
summary: What each kind of request costs a master, and a job a real minion.
duration: 1s
drain: 5s
master:
  api: cherrypy
  absent_keys: 1
  # Upkeep that comes once a minute would be charged to whichever request was being measured.
  config: {worker_threads: 3, loop_interval: 3600, roots_update_interval: 3600}
minions:
  - {name: web, count: 10}
  - {name: host, kind: real, config: {mine_enabled: false}}
workloads:
  - {name: sign-in, kind: sign-in, minions: web, concurrency: 1}
  - {name: return, kind: job, minions: web, concurrency: 1}
  - {name: pillar, kind: pillar, minions: web, concurrency: 1}
  - {name: file, kind: file, minions: web, concurrency: 1}
  - {name: publish, kind: publish, concurrency: 1}
  - {name: event, kind: events, minions: web, concurrency: 1}
  - {name: mine, kind: mine, minions: web, concurrency: 1}
  - {name: api, kind: publish, via: api, concurrency: 1}
  - {name: minion, kind: job, minions: host, concurrency: 1}
checks: [intact]
