duration: 1s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 40, skip_first_pillar: true}
workloads:
  - {name: pings, kind: job, burst: 1}
  - {name: fetches, kind: file, burst: 2, size: 600KiB}
checks:
  - no-lost-return
  - intact
  - error-rate: {max: 0%}
