name: newer-minion
summary: A minion with a later patch release than its master must sign in, or say why it cannot. Give --salt-master and --salt-minion.
symptom: After an upgrade to 3006.12 or 3007.4, a minion never connects to an older master, and logs a KeyError about a session.
source: https://github.com/saltstack/salt/issues/68120
class: defect
duration: 3s
startup: 30s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, kind: real}
workloads:
  - {kind: job, rate: 1/s}
checks: [healthy, no-lost-return, error-rate]
