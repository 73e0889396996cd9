name: stuck-minion
summary: A minion whose stderr has lost its reader must outlive a scheduled job that fails as it starts. A half-written proc file is planted to make the job fail.
symptom: A minion stops responding, and spins at 100% CPU.
source: https://github.com/saltstack/salt/issues/35470
class: defect
duration: 7s
drain: 1s
master:
  config: {worker_threads: 2}
minions:
  - name: web
    kind: real
    config:
      schedule:
        heartbeat: {function: test.ping, seconds: 1}
faults:
  # Either is harmless alone, and both are healed before the minion is asked to answer.
  - {kind: broken-stderr, minions: web}
  - {kind: torn-proc-file, minions: web, at: 500ms, for: 6s}
checks:
  - no-stuck-minion: {within: 10s}
