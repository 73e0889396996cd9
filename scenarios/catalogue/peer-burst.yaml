name: peer-burst
summary: More peer publishes at once than there are workers must not leave the workers waiting for each other.
symptom: The master hangs, with all workers stuck, when many minions use publish.publish at once.
source: https://github.com/saltstack/salt/issues/27421
class: defect
duration: 5s
drain: 20s
master:
  config: {worker_threads: 5}
minions:
  - {name: web, count: 20, skip_first_pillar: true}
workloads:
  - {name: publishes, kind: peer, burst: 20, timeout: 20s}
checks:
  - no-starvation: {workload: publishes, limit: 3s}
