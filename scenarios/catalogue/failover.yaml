name: failover
summary: A minion whose first master dies, and then its second, must find the third and not go back to a dead one.
symptom: A minion with failover stays disconnected after its masters die, and never tries the next.
source: https://github.com/saltstack/salt/issues/35470
class: defect
duration: 12s
drain: 1s
master:
  count: 3
  config: {worker_threads: 1}
minions:
  # One alone: Salt's alive check reads the host's whole socket table, so another could hide this one's loss.
  - name: web
    kind: real
    config:
      master_type: failover
      master_alive_interval: 2
      master_failback: true
      master_failback_interval: 2
      auth_timeout: 3
      retry_dns: 0
workloads:
  # Unless the minion answers through the second master, it was not put to the test, and the run cannot pass.
  - {name: pings, kind: job, master: 1, rate: 1/s, at: 3s, for: 7s, timeout: 3s}
faults:
  - {name: first, kind: master-down, masters: [0], permanent: true}
  - {name: second, kind: master-down, masters: [1], permanent: true, at: 11500ms}
checks:
  - no-stuck-minion: {within: 20s}
  - no-lost-return
