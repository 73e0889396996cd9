name: shared-jid
summary: Two jobs that start in the same microsecond must get different jids. The master's clock is stopped to make sure that some do.
symptom: Two jobs get the same jid, and their returns are mixed up.
source: https://github.com/saltstack/salt/issues/50165
# The master option unique_jid, which is off by default, cures this.
class: default-setting
duration: 4s
drain: 5s
minions:
  - {name: web, count: 4, skip_first_pillar: true}
workloads:
  - {name: calls, kind: job, spread: true, burst: 4, at: 2s, timeout: 5s}
faults:
  - {kind: clock, how: freeze}
checks:
  - unique-jid
