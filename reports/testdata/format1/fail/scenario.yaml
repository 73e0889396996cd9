name: sample
summary: A slow pillar must not hold up file fetches while workers are idle.
duration: 4s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, count: 6, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 5/s, size: 4KiB}
  - {name: renders, kind: pillar, minions: db, burst: 1, at: 1200ms}
  - {name: pings, kind: job, minions: web, rate: 1/s, spread: true, function: test.ping, timeout: 30s}
faults:
  - {kind: slow-pillar, minions: db, delay: 2s, at: 1s, for: 2400ms}
checks:
  - no-starvation: {workload: fetches, limit: 1s}
  - unique-jid
  - intact
  - no-lost-return
