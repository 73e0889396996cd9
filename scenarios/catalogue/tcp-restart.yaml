name: tcp-restart
summary: Minions on the TCP transport must come back after their master restarts, though it is slow to answer a sign-in.
symptom: Minions on TCP do not reconnect after the master restarts.
source: https://github.com/saltstack/salt/issues/39463
class: defect
duration: 35s
drain: 1s
master:
  config: {transport: tcp, worker_threads: 3}
minions:
  - {name: web, kind: real}
workloads:
  # Over ZeroMQ, it takes a job to make a minion sign in again.
  - {name: pings, kind: job, burst: 1, at: 25s, timeout: 9s}
faults:
  - {kind: master-down, for: 3s}
  # In the report, 250 minions sign in at once. This stands for their queue, and is longer than auth_timeout.
  - {kind: latency, request: sign-in, direction: reply, delay: 7s, hits: 1}
checks:
  - no-stuck-minion: {within: 40s}
