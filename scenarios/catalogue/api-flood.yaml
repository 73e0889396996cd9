name: api-flood
summary: The API must not answer an empty success when a return comes before the master's reply to the publish, as it does under a flood.
source: https://github.com/saltstack/salt/issues/55953
duration: 6s
master:
  api: tornado
  config: {worker_threads: 3, gather_job_timeout: 5}
minions:
  - {name: web, count: 40, skip_first_pillar: true}
workloads:
  - {name: calls, kind: job, via: api, spread: true, burst: 20, every: 2s, function: test.ping, timeout: 10s}
faults:
  # A flood makes the API slow to read the replies. Holding a few does the same on a machine of any speed.
  - {kind: latency, link: api, request: publish, direction: reply, delay: 1s, hits: 3, at: 1s}
checks:
  - honest-answer
  - error-rate: {max: 0%}
