name: duplicate-job
summary: One request to the API must run one job, even if the master's reply to the publish comes late. Two replies are held back.
symptom: A job that was sent once runs twice, under two jids, when the master is slow or busy.
source: https://github.com/saltstack/salt/issues/64060
class: defect
duration: 12s
master:
  api: cherrypy
  # Salt's client sends a publish again after timeout, or in 3008 after publish_timeout.
  config: {worker_threads: 3, timeout: 5, publish_timeout: 5}
minions:
  - {name: web, count: 4, skip_first_pillar: true}
workloads:
  - {name: calls, kind: job, via: api-async, spread: true, rate: 1/s, for: 4s, function: test.ping}
faults:
  # The master has published the job by then. Only the API does not know.
  - {kind: latency, link: api, request: publish, direction: reply, delay: 7s, hits: 2}
checks:
  - run-once
  - no-lost-return
