name: tcp-lost-return
summary: On the TCP transport, a job that ends while its master is down must return when the master is back.
symptom: Returns are lost on TCP for jobs that end while the master is down.
source: https://github.com/saltstack/salt/issues/59162
class: defect
duration: 16s
drain: 40s
master:
  config: {transport: tcp, worker_threads: 3}
minions:
  - {name: web, kind: real}
workloads:
  - {name: sleeps, kind: job, burst: 1, function: test.sleep, args: [5], timeout: 1m}
faults:
  - {kind: master-down, at: 3s, for: 12s}
checks:
  - no-lost-return
