name: rotation-stall
summary: After the shared key changes, a job for one minion must not stall everyone's file fetches.
symptom: The master stalls at high CPU and requests time out after a key is deleted or the AES key is rotated.
source: https://github.com/saltstack/salt/issues/35158
class: machine-limit
duration: 10s
minions:
  - {name: web, count: 1000, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: db, rate: 5/s}
  # Every minion has to sign in again, only to learn that the job is not for it.
  - {name: ping, kind: job, minions: db, burst: 1, at: 4s}
faults:
  - {kind: rotate-key}
checks:
  - no-starvation: {workload: fetches, limit: 3s}
  - auth-budget
