name: pillar-pool
summary: With a pool of workers set aside for pillar, a slow pillar must not hold up file fetches.
symptom: File fetches hang behind a slow pillar, though worker_pools gives pillar its own workers.
class: defect
duration: 10s
master:
  config:
    worker_pools:
      pillar: {worker_count: 1, commands: [_pillar]}
      rest: {worker_count: 3, commands: ['*']}
minions:
  - {name: web, count: 20, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 10/s}
  - {name: renders, kind: pillar, minions: db, burst: 1, at: 1s}
faults:
  - {kind: slow-pillar, minions: db, delay: 10s}
checks:
  - no-starvation: {workload: fetches, limit: 1s}
