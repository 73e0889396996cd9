name: frozen-master
summary: A minion with failover must leave a master that is frozen, as it does one that is dead.
symptom: A minion with failover stays with a master that hangs.
class: defect
duration: 1s
drain: 1s
master:
  count: 2
  config: {worker_threads: 1}
minions:
  - name: web
    kind: real
    config: {master_type: failover, master_alive_interval: 2, auth_timeout: 3, retry_dns: 0}
faults:
  - {kind: master-down, how: freeze, masters: [0], permanent: true}
checks:
  - no-stuck-minion: {within: 30s}
