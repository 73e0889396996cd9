name: mixed
duration: 2s
drain: 2m
startup: 2m
master:
  config: {worker_threads: 3}
minions:
  - name: web
    count: 3
    varied_grains: {site: [east, west]}
    behaviour:
      state.apply: {time: {median: 50ms, p99: 200ms}, size: {min: 1KiB, max: 4KiB}}
  - {name: db, count: 1, kind: real, config: {log_level: info}}
  - {name: late, count: 1}
workloads:
  - {name: web-states, kind: state, minions: web, burst: 1, timeout: 2m}
  - {name: db-states, kind: state, minions: db, burst: 1, timeout: 2m}
  - {name: db-pings, kind: job, minions: db, burst: 2, function: test.ping, timeout: 2m}
  - {name: mines, kind: mine, minions: web, burst: 3, timeout: 2m}
  - {name: joins, kind: join, minions: late, burst: 1, timeout: 2m}
checks:
  - intact
  - no-lost-return
  - error-rate: {max: 0%}
