name: batch-dropout
summary: A batch must end although its list names a minion that is not there, and another goes away after the first ping.
symptom: A batch run hangs and never ends when a minion is down.
source: https://github.com/saltstack/salt/issues/66249
class: defect
duration: 10s
drain: 25s
master:
  config: {worker_threads: 3, gather_job_timeout: 2}
minions:
  - {name: web, count: 4, skip_first_pillar: true}
workloads:
  - {name: batches, kind: batch, batch: 2, absent: 1, burst: 1, timeout: 2s}
faults:
  - {kind: bad-minion, how: die, count: 1}
checks:
  - terminates
