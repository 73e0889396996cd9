name: few-descriptors
summary: A minion that is sent more jobs than it has descriptors for must run them all in the end.
symptom: A minion logs "Too many open files" and loses jobs in a burst.
source: https://github.com/saltstack/salt/issues/68703
class: machine-limit
duration: 25s
drain: 90s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, kind: real}
workloads:
  - {kind: job, function: test.sleep, args: [10], burst: 30, at: 2s, timeout: 100s}
faults:
  - {kind: limit, minions: web, open_files: 70}
checks: [no-lost-return, no-stuck-minion]
