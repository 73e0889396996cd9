name: faults
summary: Every kind of workload under several faults, on two masters, with a real minion.
duration: 4s
drain: 5s
master: {count: 2, api: cherrypy, config: {worker_threads: 2}}
minions:
  - {name: web, count: 2}
  - {name: db, count: 1, kind: real, config: {process_count_max: 2}}
workloads:
  - {name: calls, kind: job, minions: web, via: api, rate: 1/s, timeout: 3s}
  - {name: commands, kind: job, minions: db, via: cli, burst: 1}
  - {name: states, kind: state, minions: web, burst: 1}
  - {name: fetches, kind: file, minions: web, rate: 2/s, timeout: 2s}
  - {name: renders, kind: pillar, minions: web, burst: 1}
  - {name: fired, kind: events, minions: web, burst: 2}
  - {name: mined, kind: mine, minions: web, burst: 1}
faults:
  - {kind: latency, minions: web, request: return, delay: 100ms, hits: 2}
  - {kind: truncate, minions: web, request: file, direction: reply, hits: 1}
  - {kind: bad-minion, minions: web, how: nonsense, hits: 1, at: 900ms}
  - {kind: master-down, masters: [1], at: 2s, for: 500ms}
checks: [unique-jid, run-once, intact, no-lost-return, return-once, honest-answer, no-lost-event, agreement, auth-budget, terminates, {no-stuck-minion: {within: 15s}}]
