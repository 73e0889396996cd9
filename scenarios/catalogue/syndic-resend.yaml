name: syndic-resend
summary: A return that a syndic passes on to a slow master must reach the bus only once. The master's first reply is held back.
symptom: Returns through a syndic show twice on the top master, as duplicates.
source: https://github.com/saltstack/salt/issues/65516
class: defect
duration: 25s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 3, syndic: true, skip_first_pillar: true}
workloads:
  - {name: echoes, kind: job, burst: 1, function: test.echo}
faults:
  # A syndic waits 5 to 10 s for the master before it sends its returns again.
  - {kind: latency, request: return, direction: reply, delay: 12s, hits: 1}
checks:
  - return-once
  - no-lost-return
