summary: A large fleet has its links slowed and then broken, and every minion comes back.
duration: 40s
drain: 2m
minions:
  - {name: web, count: 9000, skip_first_pillar: true}
workloads:
  - {name: pings, kind: job, rate: 6/m, timeout: 1m}
faults:
  - {kind: latency, delay: 200ms, at: 8s, for: 6s}
  - {kind: reset, at: 16s, for: 1s}
checks: [intact, no-lost-return, {no-stuck-minion: {within: 1m}}]
