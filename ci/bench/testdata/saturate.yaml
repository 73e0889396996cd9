summary: A fleet starts as real minions do, and is then pinged without a pause.
duration: 20s
drain: 2m
minions:
  - {name: web, count: 1000}
workloads:
  - {name: pings, kind: job, concurrency: 1, timeout: 2m}
checks:
  - no-lost-return
  - error-rate: {max: 0%}
