name: idle-then-ping
summary: When the shared key has changed under an idle fleet, the first pings of single minions must be answered within the 5 s that the salt command waits.
symptom: The first command after a quiet time says "Minion did not return", and the second works.
source: https://github.com/saltstack/salt/issues/52841
class: machine-limit
duration: 6s
minions:
  - {name: web, count: 1000, skip_first_pillar: true}
workloads:
  - {name: pings, kind: job, spread: true, burst: 20, at: 5s}
faults:
  - {kind: rotate-key}
checks:
  - latency: {workload: pings, max: 5s}
  - auth-budget
