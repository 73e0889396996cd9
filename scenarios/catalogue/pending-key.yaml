name: pending-key
summary: A minion that waits for its key to be accepted must not grow.
symptom: A minion leaks memory while its key is not accepted.
source: https://github.com/saltstack/salt/issues/32201
class: defect
duration: 60s
drain: 2s
master:
  config: {worker_threads: 3}
minions:
  - {name: waiting, kind: real, config: {acceptance_wait_time: 1, random_reauth_delay: 1}}
faults:
  - {kind: revoke-key, permanent: true}
  # So that it starts afresh, with a key that the master does not know.
  - {kind: minion-down, at: 2s, for: 1s}
checks: [bounded]
