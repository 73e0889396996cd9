name: slow-find-job
summary: The salt command must not report a minion as silent while that is running the job.
symptom: The salt command says "Minion did not return" for a long job that is still running.
source: https://github.com/saltstack/salt/issues/30007
class: default-setting
duration: 2s
drain: 40s
master:
  config: {timeout: 5, gather_job_timeout: 5, worker_threads: 3}
minions:
  - name: web
    count: 3
    behaviour:
      state.*: {time: 22s}
      # A busy minion is slow to say what it is running.
      saltutil.find_job: {time: 12s}
workloads:
  - {kind: state, via: cli, burst: 1}
checks: [honest-answer, no-lost-return, terminates]
