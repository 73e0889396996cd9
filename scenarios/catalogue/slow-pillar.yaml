name: slow-pillar
summary: A slow pillar must not hold up file fetches while workers are idle.
symptom: File fetches and salt-call hang for seconds while one minion has a slow external pillar, though workers are idle.
source: https://github.com/saltstack/salt/issues/51592
class: defect
duration: 15s
master:
  config: {worker_threads: 5}
minions:
  - {name: web, count: 200, grains: {role: web}, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 20/s, size: 4KiB}
  # One render, which the fault holds to the end: one worker is busy and four are free.
  # It starts late because over TCP some releases hold up only the connections that were made before it.
  - {name: renders, kind: pillar, minions: db, burst: 1, at: 1s}
  - {name: pings, kind: job, minions: web, rate: 1/s, spread: true, function: test.ping, timeout: 30s}
faults:
  - {kind: slow-pillar, minions: db, delay: 15s}
checks:
  - no-starvation: {workload: fetches, limit: 1s}
  - unique-jid
  - intact
  - no-lost-return
