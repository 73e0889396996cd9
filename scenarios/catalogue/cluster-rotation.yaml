name: cluster-rotation
summary: The peers of a cluster must hold the same shared key after a rotation.
symptom: Minions of a cluster keep signing in again, or miss jobs, after a key rotation.
source: https://github.com/saltstack/salt/issues/65226
class: defect
duration: 15s
master:
  count: 2
  cluster: true
  config: {worker_threads: 3}
minions:
  - {name: web, count: 5}
workloads:
  - {kind: job, rate: 1/2s}
faults:
  - {kind: rotate-key, masters: [0], at: 5s}
checks: [agreement, no-lost-return]
