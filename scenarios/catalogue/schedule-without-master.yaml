name: schedule-without-master
summary: With two hot masters and the first dead, salt-call must still find a scheduled job and run it.
symptom: salt-call schedule.run_job fails or hangs while the first of two masters is down.
source: https://github.com/saltstack/salt/issues/66722
class: defect
duration: 12s
drain: 2m
master:
  count: 2
  config: {worker_threads: 3}
minions:
  - {name: web, kind: real, config: {auth_timeout: 1, auth_tries: 1, acceptance_wait_time: 1}}
workloads:
  - {name: add, kind: job, function: schedule.add, args: [chore], kwargs: {function: test.ping, seconds: 3600}, burst: 1}
  - {name: run, kind: job, via: salt-call, function: schedule.run_job, args: [chore], burst: 1, at: 10s, timeout: 100s, expect: {result: {result: true}}}
faults:
  - {kind: master-down, masters: [0], at: 6s, permanent: true}
checks: [right-result, error-rate]
