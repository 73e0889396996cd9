name: endless-find-job
summary: The salt command must end although a minion that missed the job answers find_job with an error.
symptom: The salt command hangs for ever, sending saltutil.find_job again and again.
source: https://github.com/saltstack/salt/issues/34161
class: defect
duration: 8s
drain: 20s
master:
  config: {worker_threads: 2, gather_job_timeout: 2}
minions:
  - name: web
    behaviour:
      saltutil.find_job: {fail: 100%}
workloads:
  - {name: calls, kind: job, via: cli, burst: 1, timeout: 2s}
faults:
  - {kind: drop, direction: job, hits: 1}
checks:
  - terminates
