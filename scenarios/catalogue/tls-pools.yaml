name: tls-pools
summary: A master with TLS must serve its minions, with its pools of workers on as they are by default.
symptom: With ssl on, minions time out and the master logs "Error in pool routing".
class: defect
duration: 5s
master:
  tls: true
  config: {worker_threads: 3}
minions:
  - {name: web, count: 3, skip_first_pillar: true}
workloads:
  - {kind: file, rate: 2/s, timeout: 10s}
# Sometimes no minion even gets to sign in, and then only the master's log shows it.
checks: [healthy, error-rate]
