name: restart-in-highstate
summary: A state run that is fetching a file when the master restarts must end, and return, within 100 s.
symptom: A highstate hangs for minutes after the master restarts.
source: https://github.com/saltstack/salt/issues/18595
class: defect
duration: 12s
drain: 100s
minions:
  - {name: web, kind: real}
workloads:
  - {name: states, kind: state, burst: 1, files: 10, timeout: 100s}
faults:
  # This makes sure that a fetch is in flight when the master goes.
  - {kind: latency, request: file, direction: request, delay: 1s, for: 8s}
  - {kind: master-down, at: 6s, for: 3s}
checks:
  # Without a deadline, brine would allow for the four minutes in which Salt 2016 waits on a lost request.
  - no-lost-return: {deadline: 100s}
