name: split-mine
summary: With two hot masters, mine data that a minion is told to send must reach both.
symptom: With several masters, mine.get gives different or stale data on each.
source: https://github.com/saltstack/salt/issues/29926
class: defect
duration: 5s
master:
  count: 2
  config: {worker_threads: 2}
minions:
  - {name: web, kind: real}
workloads:
  - {name: sends, kind: job, burst: 1, function: mine.send, args: [test.ping]}
checks:
  - agreement
  - error-rate: {max: 0%}
