name: steady-pings
summary: The whole fleet is pinged every 10 s, and has answered within the 5 s for which the salt command waits.
class: machine-limit
duration: 30s
minions:
  # The first pillar is no part of this load, and would take most of each run.
  - {name: web, count: 250, skip_first_pillar: true}
workloads:
  - {name: pings, kind: job, rate: 6/m, function: test.ping}
checks:
  - latency: {workload: pings, max: 5s}
  - error-rate: {max: 0%}
  - no-lost-return
  - intact
