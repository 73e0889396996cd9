name: resent-return
summary: A return that a minion sends again, because the master was slow to take it, must reach the bus only once.
symptom: The same return event shows twice on the bus, so reactors and returners see duplicates.
source: https://github.com/saltstack/salt/issues/65301
class: defect
duration: 16s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, kind: real}
workloads:
  - {name: sleeps, kind: job, burst: 1, function: test.sleep, args: [3]}
  # The run goes on while this is outstanding, so that a late copy is seen.
  - {name: pings, kind: job, burst: 1, at: 15500ms}
faults:
  # A minion waits 5 to 10 s for the master before it sends a return again.
  - {kind: slow-worker, at: 2s, for: 13s}
checks:
  - return-once
