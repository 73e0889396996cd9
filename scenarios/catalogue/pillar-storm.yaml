name: pillar-storm
summary: The master must keep taking jobs while the whole fleet refreshes its pillar.
symptom: The master is overloaded, at full CPU, and commands time out during a pillar refresh or highstate of the whole fleet.
source: https://github.com/saltstack/salt/issues/29607
class: machine-limit
duration: 5s
drain: 20s
minions:
  - {name: web, count: 1000, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: refresh, kind: job, minions: web, burst: 1, function: saltutil.refresh_pillar, timeout: 1m}
  - {name: pings, kind: job, minions: db, rate: 1/s, at: 1s, timeout: 1m}
checks:
  # The salt command gives up on a master after 5 s.
  - latency: {workload: pings, max: 5s}
