name: queued-states
summary: State runs with queue=True must run one at a time, also when the later has the lower jid. The master's clock is stepped back to make sure of that.
symptom: States with queue=True run at the same time.
source: https://github.com/saltstack/salt/issues/69825
class: defect
duration: 7s
drain: 1m
master:
  config: {worker_threads: 2}
minions:
  - {name: web, kind: real}
workloads:
  - {name: states, kind: state, rate: 1/4s, queue: true, files: 1, sleep: 12s, timeout: 1m}
faults:
  - {kind: clock, how: back, by: 10s, at: 2s}
checks:
  - concurrency-cap: {max: 1}
