name: field-bugs
summary: Each report in the catalogue, on the release that it names, with a control, on the newest 3006 and 3008, and on the built-in target.
# Tags: reported, control, newest and builtin are the columns of docs/field-bugs.md; heavy cases need the cores to themselves.
# What a case allows comes with its bug, such as calls that time out on a minion that has gone silent.
cases:
  # saltstack/salt#35158
  - {scenario: rotation-stall, salt: 2016.3.1, fails: [no-starvation], causes: [overload], tags: [reported, heavy]}
  - {name: rotation-stall-control, scenario: rotation-stall, salt: 2016.3.1, tags: [control, heavy],
     set: ['faults=[]', 'checks=[no-starvation: {workload: fetches, limit: 3s}]']}
  - {scenario: rotation-stall, salt: '3006.30', fails: [no-starvation], attempts: 4, tags: [newest, heavy]}
  - {scenario: rotation-stall, salt: 3008.7, fails: [no-starvation], tags: [newest, heavy],
     allow: ['no-lost-return not-received', 'error-rate (unknown|abandoned) in ping']}
  - {scenario: rotation-stall, tags: [builtin, heavy]}

  # saltstack/salt#52841
  - {scenario: idle-then-ping, salt: 2019.2.2, fails: [latency], tags: [reported, heavy]}
  - {name: idle-then-ping-control, scenario: idle-then-ping, salt: 2019.2.2, tags: [control, heavy], set: ['faults=[]', 'checks=[latency: {max: 5s}]']}
  - {scenario: idle-then-ping, salt: '3006.30', tags: [newest, heavy]}
  - {scenario: idle-then-ping, salt: 3008.7, fails: [latency], tags: [newest, heavy],
     allow: ['no-lost-return not-received', 'return-once repeated-event', 'error-rate (unknown|abandoned) in pings']}
  - {scenario: idle-then-ping, tags: [builtin, heavy]}

  # saltstack/salt#18595
  - {scenario: restart-in-highstate, salt: 2016.3.1, fails: [no-lost-return], causes: [no-return], tags: [reported],
     allow: ['error-rate (unknown|abandoned) in states']}
  - {name: restart-in-highstate-control, scenario: restart-in-highstate, salt: 2016.3.1, tags: [control],
     set: ['faults=[{kind: latency, request: file, direction: request, delay: 1s, for: 8s}]']}
  - {scenario: restart-in-highstate, salt: '3006.30', tags: [newest]}
  - {scenario: restart-in-highstate, salt: 3008.7, tags: [newest]}
  - {scenario: restart-in-highstate, tags: [builtin]}

  # saltstack/salt#39463
  - {scenario: tcp-restart, salt: 2016.11.2, fails: [no-stuck-minion], causes: [silent-idle], tags: [reported],
     allow: ['error-rate (unknown|abandoned) in pings']}
  - {name: tcp-restart-control, scenario: tcp-restart, salt: 2016.11.2, tags: [control], set: ['master.config.transport=zeromq']}
  - {scenario: tcp-restart, salt: '3006.30', fails: [no-stuck-minion], tags: [newest],
     allow: ['error-rate (unknown|abandoned) in pings']}
  - {scenario: tcp-restart, salt: 3008.7, tags: [newest]}
  - {scenario: tcp-restart, tags: [builtin]}

  # saltstack/salt#59162
  - {scenario: tcp-lost-return, salt: 3002.2, fails: [no-lost-return], causes: [no-return], tags: [reported]}
  - {name: tcp-lost-return-control, scenario: tcp-lost-return, salt: 3002.2, tags: [control], set: ['faults=[]']}
  - {scenario: tcp-lost-return, salt: '3006.30', fails: [no-lost-return], tags: [newest],
     allow: ['error-rate (unknown|abandoned) in sleeps']}
  - {scenario: tcp-lost-return, salt: 3008.7, fails: [no-lost-return], attempts: 4, tags: [newest],
     allow: ['minion raised TypeError in tcp.py:_read_into_unpacker', 'error-rate (unknown|abandoned) in sleeps']}
  - {scenario: tcp-lost-return, tags: [builtin]}

  # saltstack/salt#26888
  - {scenario: silent-link, salt: 2016.3.1, fails: [no-stuck-minion], causes: [silent-idle], tags: [reported]}
  - {name: silent-link-control, scenario: silent-link, salt: 2016.3.1, tags: [control],
     set: ['minions.web.config={tcp_keepalive_idle: 5, tcp_keepalive_intvl: 2, tcp_keepalive_cnt: 2}']}
  - {scenario: silent-link, salt: '3006.30', fails: [no-stuck-minion], tags: [newest]}
  - {scenario: silent-link, salt: 3008.7, fails: [no-stuck-minion], tags: [newest]}
  - {scenario: silent-link, tags: [builtin]}

  # saltstack/salt#69987
  - {scenario: caller-churn, salt: 3008.2, fails: [bounded], causes: [descriptors], tags: [reported],
     allow: ['error-rate (unknown|refused) in pings']}
  - {name: caller-churn-control, scenario: caller-churn, salt: 3008.2, tags: [control], set: ['faults=[]']}
  - {scenario: caller-churn, salt: '3006.30', fails: [bounded], tags: [newest],
     allow: ['error-rate (unknown|refused) in pings']}
  - {scenario: caller-churn, salt: 3008.7, tags: [newest]}
  - {scenario: caller-churn, tags: [builtin]}

  # saltstack/salt#36469
  - {scenario: mixed-sizes, salt: 2016.3.1, tags: [reported]}
  - {scenario: mixed-sizes, salt: '3006.30', tags: [newest]}
  - {scenario: mixed-sizes, salt: 3008.7, tags: [newest]}
  - {scenario: mixed-sizes, tags: [builtin]}

  # saltstack/salt#27421
  - {scenario: peer-burst, salt: 2016.3.1, fails: [no-starvation], causes: [overload], tags: [reported],
     allow: ['master raised SaltClientError in __init__.py:run_job', 'error-rate (unknown|abandoned) in publishes']}
  - {name: peer-burst-control, scenario: peer-burst, salt: 2016.3.1, tags: [control], set: ['workloads.publishes.burst=1']}
  - {scenario: peer-burst, salt: '3006.30', fails: [no-starvation], tags: [newest],
     allow: ['error-rate (unknown|abandoned) in publishes']}
  - {scenario: peer-burst, salt: 3008.7, fails: [no-starvation], tags: [newest],
     allow: ['error-rate (unknown|abandoned) in publishes']}
  - {scenario: peer-burst, tags: [builtin]}

  # saltstack/salt#66282
  - {scenario: slow-subscriber, salt: 3006.9, fails: [latency], attempts: 4, tags: [reported],
     allow: ['master raised RuntimeError in tcp.py:publish_payload', 'no-lost-return not-received']}
  - {name: slow-subscriber-control, scenario: slow-subscriber, salt: 3006.9, tags: [control], set: ['faults=[]']}
  - {scenario: slow-subscriber, salt: '3006.30', tags: [newest]}
  - {scenario: slow-subscriber, salt: 3008.7, tags: [newest]}
  - {scenario: slow-subscriber, tags: [builtin]}

  # saltstack/salt#50165
  - {scenario: shared-jid, salt: 2016.3.1, fails: [unique-jid], causes: [shared-jid], tags: [reported]}
  - {name: shared-jid-control, scenario: shared-jid, salt: 2016.3.1, tags: [control], set: ['faults=[]']}
  - {scenario: shared-jid, salt: '3006.30', fails: [unique-jid], causes: [shared-jid], tags: [newest]}
  - {scenario: shared-jid, salt: 3008.7, fails: [unique-jid], causes: [shared-jid], tags: [newest]}
  - {scenario: shared-jid, tags: [builtin]}

  # saltstack/salt#65301
  - {scenario: resent-return, salt: 3006.3, fails: [return-once], causes: [repeated-event], tags: [reported],
     allow: ['minion raised AttributeError in zeromq.py:handle_reply']}
  - {name: resent-return-control, scenario: resent-return, salt: 3006.3, tags: [control], set: ['faults=[]']}
  - {scenario: resent-return, salt: '3006.30', fails: [return-once], causes: [repeated-event], attempts: 4, tags: [newest]}
  - {scenario: resent-return, salt: 3008.7, fails: [return-once], causes: [repeated-event], tags: [newest]}
  - {scenario: resent-return, tags: [builtin]}

  # saltstack/salt#55184
  - {scenario: large-return, salt: 3000, fails: [error-rate, intact], causes: [logged], may_fail: [no-lost-return], tags: [reported]}
  - {name: large-return-control, scenario: large-return, salt: 3000, tags: [control],
     set: ['minions.db.behaviour={test.version: {size: 500KB}}']}
  - {scenario: large-return, salt: '3006.30', tags: [newest]}
  - {scenario: large-return, salt: 3008.7, fails: [error-rate], tags: [newest]}
  - {scenario: large-return, tags: [builtin]}

  # saltstack/salt#34161
  - {scenario: endless-find-job, salt: 2016.3.1, fails: [terminates], causes: [hung], tags: [reported],
     allow: ['error-rate abandoned in calls']}
  - {name: endless-find-job-control, scenario: endless-find-job, salt: 2016.3.1, tags: [control], set: ['minions.web.behaviour={}']}
  - {scenario: endless-find-job, salt: '3006.30', tags: [newest]}
  - {scenario: endless-find-job, salt: 3008.7, tags: [newest]}
  - {scenario: endless-find-job, tags: [builtin]}

  # saltstack/salt#66249
  - {scenario: batch-dropout, salt: 3006.9, fails: [terminates], causes: [hung], tags: [reported],
     allow: ['error-rate abandoned in batches']}
  - {name: batch-dropout-control, scenario: batch-dropout, salt: 3006.9, tags: [control], set: ['workloads.batches.absent=0']}
  - {scenario: batch-dropout, salt: '3006.30', tags: [newest]}
  - {scenario: batch-dropout, salt: 3008.7, tags: [newest]}
  - {scenario: batch-dropout, tags: [builtin]}

  # saltstack/salt#48498
  - {scenario: unread-events, salt: 2018.3.3, fails: [bounded], causes: [memory], tags: [reported]}
  - {name: unread-events-control, scenario: unread-events, salt: 2018.3.3, tags: [control], set: ['faults=[]']}
  - {scenario: unread-events, salt: '3006.30', fails: [bounded], causes: [memory], tags: [newest]}
  - {scenario: unread-events, salt: 3008.7, tags: [newest]}
  - {scenario: unread-events, tags: [builtin]}

  # saltstack/salt#69988
  - {scenario: stalled-bus, salt: 3007.14, fails: [latency], attempts: 4, tags: [reported]}
  - {name: stalled-bus-control, scenario: stalled-bus, salt: 3007.14, tags: [control], set: ['faults=[]']}
  - {scenario: stalled-bus, salt: '3006.30', tags: [newest]}
  - {scenario: stalled-bus, salt: 3008.7, tags: [newest]}
  - {scenario: stalled-bus, tags: [builtin]}

  # saltstack/salt#29607
  - {scenario: pillar-storm, salt: 2016.3.1, fails: [latency], tags: [reported, heavy],
     allow: ['no-lost-return not-acknowledged']}
  - {name: pillar-storm-control, scenario: pillar-storm, salt: 2016.3.1, tags: [control, heavy], set: ['minions.web.count=10']}
  - {scenario: pillar-storm, salt: '3006.30', fails: [latency], tags: [newest, heavy],
     allow: ['no-lost-return not-acknowledged']}
  - {scenario: pillar-storm, salt: 3008.7, fails: [latency], tags: [newest, heavy],
     allow: ['no-lost-return not-acknowledged']}
  - {scenario: pillar-storm, tags: [builtin, heavy]}

  # saltstack/salt#43665
  - {scenario: process-flood, salt: 2017.7.2, fails: [concurrency-cap], causes: [over-cap], tags: [reported]}
  - {name: process-flood-control, scenario: process-flood, salt: 2017.7.2, tags: [control], set: ['workloads.sleeps.burst=5']}
  - {scenario: process-flood, salt: '3006.30', tags: [newest]}
  - {scenario: process-flood, salt: 3008.7, tags: [newest]}
  - {scenario: process-flood, tags: [builtin]}

  # saltstack/salt#69825
  - {scenario: queued-states, salt: 3007.14, fails: [concurrency-cap], causes: [over-cap], tags: [reported]}
  - {name: queued-states-control, scenario: queued-states, salt: 3007.14, tags: [control], set: ['faults=[]']}
  - {scenario: queued-states, salt: '3006.30', tags: [newest]}
  - {scenario: queued-states, salt: 3008.7, tags: [newest]}
  - {scenario: queued-states, tags: [builtin]}

  # saltstack/salt#29926
  - {scenario: split-mine, salt: 2016.3.1, fails: [agreement], causes: [mine], tags: [reported]}
  - {name: split-mine-control, scenario: split-mine, salt: 2016.3.1, tags: [control],
     set: ['workloads.sends.function=test.ping', 'workloads.sends.args=[]']}
  - {scenario: split-mine, salt: '3006.30', tags: [newest]}
  - {scenario: split-mine, salt: 3008.7, tags: [newest]}
  - {scenario: split-mine, tags: [builtin]}

  # saltstack/salt#42753
  - {scenario: lost-hot-master, salt: 2017.7.2, fails: [latency], tags: [reported],
     allow: ['error-rate (unknown|abandoned) in pings']}
  - {name: lost-hot-master-control, scenario: lost-hot-master, salt: 2017.7.2, tags: [control], set: ['faults=[]']}
  - {scenario: lost-hot-master, salt: '3006.30', fails: [latency], tags: [newest],
     allow: ['error-rate (unknown|abandoned) in pings']}
  - {scenario: lost-hot-master, salt: 3008.7, tags: [newest]}
  - {scenario: lost-hot-master, tags: [builtin]}

  # saltstack/salt#68915
  - {scenario: syndic-restart, salt: 3007.14, tags: [reported]}
  - {scenario: syndic-restart, salt: '3006.30', tags: [newest]}
  - {scenario: syndic-restart, salt: 3008.7, tags: [newest]}

  # saltstack/salt#65516
  - {scenario: syndic-resend, salt: 3006.3, fails: [return-once], causes: [repeated-event], tags: [reported]}
  - {name: syndic-resend-control, scenario: syndic-resend, salt: 3006.3, tags: [control], set: ['faults=[]']}
  - {scenario: syndic-resend, salt: '3006.30', fails: [return-once], causes: [repeated-event], tags: [newest],
     allow: ['syndic raised StreamClosedError']}
  - {scenario: syndic-resend, salt: 3008.7, fails: [return-once], causes: [repeated-event], tags: [newest]}

  # Seen in 3008.3, with no report
  - {scenario: pillar-pool, salt: 3008.3, fails: [no-starvation], causes: [idle-worker], tags: [reported]}
  - {name: pillar-pool-control, scenario: pillar-pool, salt: 3008.3, tags: [control], set: ['faults=[]']}
  - {scenario: pillar-pool, salt: '3006.30', fails: [no-starvation], causes: [idle-worker], tags: [newest]}
  - {scenario: pillar-pool, salt: 3008.7, tags: [newest]}
  - {scenario: pillar-pool, tags: [builtin]}

  # Seen in 3008.3, with no report
  - {scenario: tcp-one-worker, salt: 3008.3, fails: [latency], tags: [reported]}
  - {name: tcp-one-worker-control, scenario: tcp-one-worker, salt: 3008.3, tags: [control], set: ['master.config.transport=zeromq']}
  - {scenario: tcp-one-worker, salt: '3006.30', tags: [newest]}
  - {scenario: tcp-one-worker, salt: 3008.7, fails: [latency], tags: [newest]}
  - {scenario: tcp-one-worker, tags: [builtin]}

  # Seen in 3008.3, with no report
  - {scenario: frozen-master, salt: 3008.3, fails: [no-stuck-minion], causes: [silent-idle], tags: [reported]}
  - {name: frozen-master-control, scenario: frozen-master, salt: 3008.3, tags: [control], set: ['faults.0.how=kill']}
  - {scenario: frozen-master, salt: '3006.30', fails: [no-stuck-minion], tags: [newest]}
  - {scenario: frozen-master, salt: 3008.7, fails: [no-stuck-minion], tags: [newest]}
  - {scenario: frozen-master, tags: [builtin]}

  # Seen in 3006.30, with no report
  - {scenario: return-after-runner, salt: '3006.30', fails: [no-lost-return], causes: [not-on-bus], attempts: 4, tags: [reported, newest],
     allow: ['master raised FileNotFoundError in ioloop.py:update_handler']}
  - {name: return-after-runner-control, scenario: return-after-runner, salt: '3006.30', tags: [control], set: ['workloads.runners.via=client']}
  - {scenario: return-after-runner, salt: 3008.7, tags: [newest]}
  - {scenario: return-after-runner, tags: [builtin]}

  # saltstack/salt#46431
  - {scenario: dropped-reactions, salt: 2018.3.3, fails: [react-once], causes: [no-reaction], tags: [reported],
     allow: ['error-rate (unknown|abandoned) in reaction']}
  - {name: dropped-reactions-control, scenario: dropped-reactions, salt: 2018.3.3, tags: [control], set: [master.config.reactor_worker_hwm=10000]}
  - {scenario: dropped-reactions, tags: [builtin]}

  # saltstack/salt#30007
  - {scenario: slow-find-job, salt: 2016.3.0, fails: [honest-answer], causes: [gave-up], tags: [reported],
     allow: ['error-rate (unknown|abandoned) in state']}
  - {name: slow-find-job-control, scenario: slow-find-job, salt: 2016.3.0, tags: [control], set: [master.config.gather_job_timeout=20]}

  # saltstack/salt#68703, #32201, #65226, #20285 and #66722
  - {scenario: few-descriptors, salt: '3006.30', tags: [reported]}
  - {scenario: pending-key, salt: 2016.3.0, tags: [reported]}
  - {scenario: cluster-rotation, salt: 3007.1, tags: [reported]}
  - {scenario: login-burst, salt: 2018.3.3, tags: [reported]}
  - {scenario: schedule-without-master, salt: 3007.1, tags: [reported]}

  # saltstack/salt#68120 and #68091
  - {scenario: newer-minion, salt_master: 3007.1, salt_minion: 3006.13, fails: [healthy], tags: [reported]}
  - {name: newer-minion-control, scenario: newer-minion, salt_master: 3007.1, salt_minion: 3006.9, tags: [control]}

  # Seen in 3008.3, with no report
  - {scenario: tls-pools, salt: 3008.3, fails: [healthy], may_fail: [error-rate], attempts: 2, tags: [reported]}
  - {name: tls-pools-control, scenario: tls-pools, salt: 3008.3, tags: [control], set: [master.config.worker_pools_enabled=false]}
  - {scenario: tls-pools, tags: [builtin]}
  - {scenario: ws-api, salt: 3008.3, fails: [error-rate], tags: [reported]}
  - {name: ws-api-control, scenario: ws-api, salt: 3008.3, tags: [control], set: [master.config.transport=tcp, 'faults=[]']}
  - {scenario: ws-sessions, salt: 3008.3, fails: [healthy], tags: [reported]}
  - {name: ws-sessions-control, scenario: ws-sessions, salt: 3008.3, tags: [control], set: [master.config.transport=tcp]}
  - {scenario: ws-sessions, tags: [builtin]}

  # Seen in 3008.3, with no report. The peers must fall a minute behind, as they do on two cores.
  - {name: cluster-500, scenario: cluster, salt: 3008.3, set: [minions.web.count=500, drain=10m], fails: [healthy], tags: [reported, heavy]}
  - {name: cluster-500-control, scenario: cluster, salt: 3008.3, set: [minions.web.count=500, 'faults=[]'], tags: [control, heavy]}
