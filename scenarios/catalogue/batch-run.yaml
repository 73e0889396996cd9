name: batch-run
summary: The salt command must run a job in batches.
source: https://github.com/saltstack/salt/issues/69418
class: defect
duration: 2s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, count: 2}
workloads:
  - {kind: batch, batch: 1, burst: 1}
checks: [error-rate]
