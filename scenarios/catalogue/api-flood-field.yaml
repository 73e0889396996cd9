name: api-flood-field
summary: The API must not answer an empty success to any of 400 calls at once, on 800 minions and 20 workers, with no fault.
source: https://github.com/saltstack/salt/issues/55953
class: defect
duration: 30s
drain: 3m
master:
  api: tornado
  config: {worker_threads: 20}
minions:
  - {name: web, count: 800, skip_first_pillar: true}
workloads:
  - {name: flood, kind: job, via: api, spread: true, burst: 400, every: 15s, function: test.ping, timeout: 10s}
checks:
  - honest-answer
  - error-rate: {max: 0%}
