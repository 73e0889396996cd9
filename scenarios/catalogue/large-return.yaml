name: large-return
summary: One return of 12 MB must not cost a listener on the bus any others.
symptom: The salt command hangs or shows no return when a minion returns many megabytes.
source: https://github.com/saltstack/salt/issues/55184
class: defect
duration: 12s
master:
  config: {worker_threads: 3, max_event_size: 20000000}
minions:
  - name: db
    behaviour:
      test.version: {size: 12MB}
  - {name: web, count: 10, skip_first_pillar: true}
workloads:
  - {name: large, kind: job, minions: db, via: cli, burst: 1, function: test.version, timeout: 10s}
  - {name: batches, kind: batch, minions: web, batch: 5, burst: 1, at: 5s, timeout: 5s}
checks:
  - error-rate: {max: 0%}
  - honest-answer
  - intact
