name: sign-in-storm
summary: The shared key changes, so the whole fleet must sign in again to read the next ping, and has answered it within 30 s.
symptom: The master is overloaded by a storm of authentication requests after a restart or a key rotation.
class: machine-limit
duration: 6s
drain: 60s
minions:
  - {name: web, count: 250, skip_first_pillar: true}
workloads:
  - {name: pings, kind: job, burst: 1, at: 5s, function: test.ping, timeout: 60s}
faults:
  - {kind: rotate-key}
checks:
  - latency: {workload: pings, max: 30s}
  - auth-budget
  - no-lost-return
  - intact
