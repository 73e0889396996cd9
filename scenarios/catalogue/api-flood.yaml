name: api-flood
summary: The API must not answer an empty success when a return comes before the master's reply to the publish, as it does under a flood. Three replies are held back to make sure of that order.
symptom: salt-api with rest_tornado answers an empty result, though the minion returned.
source: https://github.com/saltstack/salt/issues/55953
class: defect
duration: 7s
drain: 1m
master:
  api: tornado
  config: {worker_threads: 3, gather_job_timeout: 5}
minions:
  - {name: web, count: 20, skip_first_pillar: true}
workloads:
  # These come first because Salt's API takes in a whole burst before it publishes any, which on a busy machine outlasts the fault.
  - {name: lone-calls, kind: job, via: api, spread: true, rate: 1/s, for: 3s, function: test.ping, timeout: 10s}
  - {name: flood, kind: job, via: api, spread: true, burst: 20, at: 6s, function: test.ping, timeout: 10s}
faults:
  # A flood makes the API slow to read the replies. Holding a few does the same on a machine of any speed.
  - {kind: latency, link: api, request: publish, direction: reply, delay: 2s, hits: 3}
checks:
  - honest-answer
  - error-rate: {max: 0%}
