name: cluster
summary: A cluster of three keeps its promises through a partition and the loss of a peer.
class: machine-limit
duration: 100s
drain: 2m
master:
  count: 3
  cluster: true
  config: {worker_threads: 3}
minions:
  - {name: web, count: 20, skip_first_pillar: true, config: {recon_default: 500, recon_max: 2000}}
workloads:
  - {name: first, kind: job, spread: true, rate: 1/s, timeout: 1m}
  - {name: second, kind: job, master: 1, spread: true, rate: 1/2s, timeout: 1m}
  - {kind: events, rate: 1/2s}
faults:
  - {kind: partition, masters: [1], at: 15s, for: 10s}
  - {kind: master-down, masters: [2], at: 50s, for: 10s}
checks: all
