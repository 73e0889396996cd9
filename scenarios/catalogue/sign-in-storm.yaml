name: sign-in-storm
summary: The shared key changes, so the whole fleet must sign in again to read the next ping, and has answered it within 30 s.
duration: 6s
drain: 60s
minions:
  # random_reauth_delay is Salt's default. It spreads the sign-ins, and a large fleet needs more.
  - {name: web, count: 500, skip_first_pillar: true, config: {random_reauth_delay: 10}}
workloads:
  - {name: pings, kind: job, burst: 1, at: 5s, function: test.ping, timeout: 60s}
faults:
  - {kind: rotate-key}
checks:
  - latency: {workload: pings, max: 30s}
  - auth-budget
  - no-lost-return
  - intact
