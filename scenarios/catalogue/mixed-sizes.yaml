name: mixed-sizes
summary: No job may get lost on its way out when very large and small ones are published together.
symptom: Minions miss some jobs when very large ones are published.
source: https://github.com/saltstack/salt/issues/36469
class: defect
duration: 10s
drain: 1m
minions:
  - {name: web, count: 1}
workloads:
  - {name: large, kind: job, burst: 2, every: 3s, size: 4MiB, timeout: 1m}
  - {name: small, kind: job, burst: 10, every: 1s, timeout: 1m}
checks:
  - no-lost-return
