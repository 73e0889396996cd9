name: failover-field
summary: Each of 80 minions that checks its master every 30 s must find the third master when the first two have died.
source: https://github.com/saltstack/salt/issues/35041
class: defect
duration: 76s
drain: 10s
master:
  count: 3
minions:
  - name: web
    kind: real
    count: 80
    config:
      master_type: failover
      master_alive_interval: 30
      master_failback: true
      master_failback_interval: 30
      retry_dns: 0
workloads:
  # Unless minions answer through the second master, they were not put to the test, and the run cannot pass.
  - {name: pings, kind: job, master: 1, spread: true, rate: 4/s, at: 50s, for: 20s, timeout: 5s}
faults:
  - {name: first, kind: master-down, masters: [0], permanent: true}
  - {name: second, kind: master-down, masters: [1], permanent: true, at: 75s}
checks:
  - no-stuck-minion: {within: 2m}
  - no-lost-return
