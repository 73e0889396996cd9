name: automation
summary: Sound Salt reacts to each event once, keeps the steps of an orchestration in order, and lists the minions that are connected.
duration: 20s
drain: 3m
master:
  config: {worker_threads: 3, presence_events: true, loop_interval: 2}
minions:
  - {name: web, count: 5}
  - {name: leaving, count: 2}
workloads:
  - {kind: reaction, minions: web, rate: 1/s, timeout: 2m}
  - {name: runners, kind: reaction, minions: web, with: runner, rate: 1/5s, timeout: 2m}
  - {kind: orchestration, minions: web, burst: 2, timeout: 2m}
  - {name: beacons, kind: events, minions: web, beacon: load, rate: 2/s}
faults:
  - {kind: minion-down, minions: leaving, at: 6s, for: 12s}
checks:
  - all
  - presence
  - error-rate: {max: 0%}
