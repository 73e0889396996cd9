name: slow-pillar-field
summary: With two workers and two clients, the slow pillar of one client must not hold up the other's file fetches.
source: https://github.com/saltstack/salt/issues/51592
class: defect
duration: 30s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 1}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 1/s}
  - {name: renders, kind: pillar, minions: db, concurrency: 1, for: 25s}
faults:
  - {kind: slow-pillar, minions: db, delay: 5s}
checks:
  - no-starvation: {workload: fetches, limit: 1s}
  - intact
