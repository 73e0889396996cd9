name: caller-churn
summary: A master must let go of the connections of callers that vanished without closing them.
symptom: The master leaks memory and file descriptors as callers come and go, up to "Too many open files".
source: https://github.com/saltstack/salt/issues/69987
class: defect
# Half of this must be more than the 40 s that a master may take to notice.
duration: 100s
drain: 2s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 1}
workloads:
  - {name: pings, kind: job, rate: 8/s, timeout: 1s}
faults:
  - {kind: half-open, link: client, every: 100ms}
checks:
  - bounded: {growth: 20%}
