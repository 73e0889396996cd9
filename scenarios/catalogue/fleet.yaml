name: fleet
summary: A fleet of 2,000 minions under mixed load loses and damages nothing, and stays responsive.
class: machine-limit
duration: 10s
master:
  config: {worker_threads: 5}
minions:
  - name: web
    count: 1900
    grains: {role: web}
    # Real Salt spends about 0.1 CPU-seconds on a pillar, so only the small group fetches one as it starts.
    skip_first_pillar: true
  - name: db
    count: 100
    grains: {role: db}
workloads:
  - {name: pings, kind: job, minions: web, rate: 12/m, function: test.ping}
  - {name: echoes, kind: job, minions: db, rate: 2/s, spread: true, function: test.echo, size: 1KiB}
  - {name: fetches, kind: file, minions: web, rate: 50/s, size: 16KiB}
  - {name: renders, kind: pillar, minions: db, rate: 2/s}
checks:
  - unique-jid
  - intact
  - no-lost-return
  - no-starvation: {workload: fetches, limit: 5s}
  - latency: {workload: pings, p99: 10s}
  - error-rate: {max: 0%}
