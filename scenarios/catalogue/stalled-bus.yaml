name: stalled-bus
summary: A listener that stops reading the event bus must not hold up other listeners, or the workers.
symptom: Events and returns stop for everyone while one listener on the bus is stuck.
source: https://github.com/saltstack/salt/issues/69988
class: defect
duration: 12s
drain: 5s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, count: 10, skip_first_pillar: true}
workloads:
  - {name: events, kind: events, rate: 20/s, size: 100KiB, timeout: 10s}
  - {name: pings, kind: job, spread: true, rate: 1/s, at: 2s, for: 6s, timeout: 10s}
faults:
  - {kind: slow-reader, of: events}
checks:
  - latency: {workload: pings, max: 3s}
