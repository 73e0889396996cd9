name: tcp-one-worker
summary: On the TCP transport, one slow pillar must not stop a master that has five workers from answering most requests.
symptom: On TCP, one slow request blocks the whole master, and only one worker is ever busy.
class: defect
duration: 10s
master:
  config: {transport: tcp, worker_threads: 5}
minions:
  - {name: web, count: 20, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 10/s}
  - {name: renders, kind: pillar, minions: db, burst: 1, at: 1s}
faults:
  - {kind: slow-pillar, minions: db, delay: 10s}
checks:
  # Dealing requests in turn, as on ZeroMQ, holds up only one in five.
  - latency: {workload: fetches, p50: 1s}
