name: syndic-restart
summary: Minions behind a syndic must answer again after the master above it restarts.
symptom: Minions behind a syndic do not respond after the top master restarts.
source: https://github.com/saltstack/salt/issues/68915
class: defect
duration: 6s
drain: 1s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 3, syndic: true, skip_first_pillar: true}
workloads:
  - {name: echoes, kind: job, burst: 1, function: test.echo}
faults:
  - {kind: master-down, how: stop, at: 3s}
checks:
  - no-stuck-minion: {within: 40s}
  - no-lost-return
