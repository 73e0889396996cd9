name: process-cap-field
summary: Under load alone, a minion at process_count_max 10 must lose none of the jobs that a runner sends to a list of 120 UUIDs.
source: https://github.com/saltstack/salt/issues/60094
class: defect
duration: 60s
# Salt looks for room under the cap once in 10 s.
drain: 90s
minions:
  # The race is within one minion, so one of the 120 is there. For more, raise count and lower absent.
  - {name: web, kind: real, ids: uuid, config: {process_count_max: 10}}
workloads:
  # Jobs overlap by chance, and a runner costs Salt's master a process, so the callers wait their turn.
  - {name: jobs, kind: job, via: runner, target: list, absent: 119, concurrency: 12, function: test.ping, timeout: 30s}
checks:
  - intact
  - no-lost-return
