summary: A load that outlasts the test, with checks that missing minions would fail.
duration: 10m
drain: 5s
minions: [{name: web, count: 6}]
workloads:
  - {name: pings, kind: job, rate: 20/s}
  - {name: fetches, kind: file, rate: 20/s}
checks: [intact, {error-rate: {max: 0%}}, no-lost-return]
