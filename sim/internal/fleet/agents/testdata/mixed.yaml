summary: Every workload that agents carry, on two groups that do not divide evenly.
duration: 1s
master: {count: 2}
minions:
  - {name: web, count: 7}
  - {name: db, count: 2, ids: uuid}
workloads:
  - {name: pings, kind: job, minions: web, rate: 4/s}
  - {name: echoes, kind: job, minions: db, rate: 4/s, spread: true, function: test.echo, size: 1KiB, master: 1}
  - {name: states, kind: state, minions: db, burst: 1}
  - {name: fetches, kind: file, minions: web, rate: 7/s, size: 300KiB}
  - {name: renders, kind: pillar, minions: web, rate: 7/s}
  - {name: fired, kind: events, minions: web, rate: 7/s}
  - {name: mined, kind: mine, minions: db, rate: 4/s}
checks: [unique-jid, run-once, intact, no-lost-return, return-once, no-lost-event, agreement, {error-rate: {max: 0%}}]
