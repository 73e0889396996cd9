name: lost-hot-master
summary: A minion with two hot masters must keep answering one while the other is dead.
symptom: A multi-master minion is slow or times out while one of its masters is down.
source: https://github.com/saltstack/salt/issues/42753
class: defect
duration: 20s
drain: 10s
master:
  count: 2
  config: {worker_threads: 2}
minions:
  - name: web
    kind: real
    config:
      # Salt sends mine data from the loop that also takes the other master's jobs.
      mine_functions: {test.ping: []}
      schedule:
        mine: {function: mine.update, seconds: 5, return_job: false}
workloads:
  - {name: pings, kind: job, master: 1, rate: 1/2s, timeout: 10s}
faults:
  - {kind: master-down, masters: [0], permanent: true, at: 1s}
checks:
  - latency: {workload: pings, max: 5s}
