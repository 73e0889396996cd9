name: quick
summary: The built-in master and minion keep Salt's promises, and each founding bug is caught when they are given its quirk. Needs no Python.
cases:
  - {scenario: fleet, tags: [heavy]}

  - {scenario: slow-pillar}
  - {scenario: slow-pillar, quirks: [round-robin-dispatch], fails: [no-starvation], causes: [idle-worker], tags: [quirk]}

  - {scenario: process-cap}
  - {scenario: process-cap, quirks: [proc-file-race], fails: [intact, no-lost-return], attempts: 3, tags: [quirk],
     allow: ['error-rate (unknown|abandoned) in jobs']}

  - {scenario: duplicate-job}
  - {scenario: duplicate-job, quirks: [resend-without-jid], fails: [run-once], causes: [second-jid], tags: [quirk]}

  - {scenario: api-flood}
  - {scenario: api-flood, quirks: [listen-after-publish], fails: [honest-answer], may_fail: [error-rate], tags: [quirk]}

  - {scenario: stuck-minion}
  - {scenario: stuck-minion, quirks: [escaping-job-error], fails: [no-stuck-minion], causes: [silent-spinning], tags: [quirk]}

  - {scenario: failover}
  - {scenario: failover, quirks: [failback-to-dead-master], fails: [no-stuck-minion], tags: [quirk],
     allow: ['error-rate (unknown|abandoned) in pings']}

  - {scenario: dropped-reactions}
  - {scenario: dropped-reactions, quirks: [drop-queued-reactions], fails: [react-once], causes: [no-reaction], tags: [quirk],
     set: [drain=5s, workloads.reaction.timeout=10s], allow: ['error-rate (unknown|abandoned) in reaction']}
