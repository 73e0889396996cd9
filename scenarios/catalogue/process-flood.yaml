name: process-flood
summary: A minion that is sent 15 jobs at once must keep to its cap of 5 processes.
symptom: A minion forks a process for every job, and runs out of memory, in spite of process_count_max.
source: https://github.com/saltstack/salt/issues/43665
class: defect
duration: 2s
drain: 1m
master:
  config: {worker_threads: 2}
minions:
  - {name: web, kind: real, config: {process_count_max: 5}}
workloads:
  - {name: sleeps, kind: job, burst: 15, function: test.sleep, args: [3], timeout: 1m}
checks:
  - concurrency-cap
