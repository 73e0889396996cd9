name: duplicate-job-field
summary: Each of 50 polled state runs in flight must run once, on 400 minions and 10 workers, with no fault.
source: https://github.com/saltstack/salt/issues/64060
class: defect
duration: 1m
drain: 3m
master:
  api: cherrypy
  config: {worker_threads: 10, timeout: 30}
minions:
  - name: web
    count: 400
    skip_first_pillar: true
    behaviour:
      # The report does not say how long its states took.
      state.apply: {time: {min: 5s, max: 25s}}
workloads:
  - {name: calls, kind: state, via: api-async, spread: true, concurrency: 50, poll: 10s, timeout: 2m}
checks:
  - run-once
  - no-lost-return
