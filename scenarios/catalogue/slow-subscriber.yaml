name: slow-subscriber
summary: On the TCP transport, one subscriber that stops reading must not keep jobs from the others.
symptom: On TCP, all minions stop getting jobs when one is frozen or has a slow network.
source: https://github.com/saltstack/salt/issues/66282
class: defect
duration: 16s
drain: 5s
master:
  config: {transport: tcp, worker_threads: 3}
minions:
  # Only those that come after the stalled one in the master's own order suffer.
  - {name: web, count: 20, skip_first_pillar: true}
  - {name: db, count: 1, skip_first_pillar: true}
workloads:
  # A compound target goes to every subscriber, so these fill the stalled one's buffers.
  - {name: bulk, kind: job, minions: db, rate: 3/s, for: 5s, size: 700KiB, target: compound}
  - {name: pings, kind: job, minions: web, rate: 1/s, at: 8s, for: 2s, target: compound}
faults:
  - {kind: slow-reader}
checks:
  - latency: {workload: pings, max: 5s}
