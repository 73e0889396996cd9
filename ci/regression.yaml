name: regression
summary: The field bugs that brine was built to catch, on the releases that have them and on those that do not.
# Tags: builtin needs no Python; ci is one real case of each bug; current is the
# newest release, whose expectations are the ones to hold a Salt checkout to.
cases:
  # saltstack/salt#51592
  - {scenario: slow-pillar, tags: [builtin]}
  - {scenario: slow-pillar, salt: 2017.7.2, fails: [no-starvation], causes: [idle-worker]}
  # From 3005 a minion sends its return again when that has waited too long behind a slow pillar.
  - {scenario: slow-pillar, salt: 3008.3, fails: [no-starvation], causes: [idle-worker], tags: [ci, current],
     allow: [return-once repeated-event]}
  - name: slow-pillar-tcp-2017.7.2
    scenario: slow-pillar
    salt: 2017.7.2
    set: [master.config.transport=tcp]
    fails: [no-starvation]
    # Over TCP this release gives each connection to whichever worker accepts it first.
    attempts: 3
  - name: slow-pillar-tcp-3008.3
    scenario: slow-pillar
    salt: 3008.3
    set: [master.config.transport=tcp]
    fails: [no-starvation]
    allow: [return-once repeated-event]
    tags: [current]

  # saltstack/salt#60094
  - {scenario: process-cap, tags: [builtin]}
  - {scenario: process-cap, salt: 3003, fails: [intact, no-lost-return], causes: [logged, no-return], attempts: 3,
     allow: [minion raised SaltDeserializationError, 'error-rate (unknown|abandoned) in jobs']}
  - {scenario: process-cap, salt: 3006.9, fails: [intact, no-lost-return], causes: [logged, no-return], attempts: 3, tags: [ci],
     allow: [minion raised SaltDeserializationError, 'error-rate (unknown|abandoned) in jobs']}
  - {scenario: process-cap, salt: 3008.3, tags: [current]}
  - name: process-cap-uncapped-3003
    scenario: process-cap
    salt: 3003
    set: [minions.0.config.process_count_max=-1]

  # saltstack/salt#64060
  - {scenario: duplicate-job, tags: [builtin]}
  - {scenario: duplicate-job, salt: 2018.3.3}
  - {scenario: duplicate-job, salt: 3005.1, fails: [run-once], causes: [second-jid]}
  - {scenario: duplicate-job, salt: 3006.9, fails: [run-once], causes: [second-jid], tags: [ci]}
  - {scenario: duplicate-job, salt: 3008.3, fails: [run-once], causes: [second-jid], tags: [current]}

  # saltstack/salt#55953
  - {scenario: api-flood, tags: [builtin]}
  - {scenario: api-flood, salt: 2018.3.3, fails: [honest-answer], causes: [omitted], may_fail: [error-rate], attempts: 3, tags: [ci],
     allow: ['api raised TypeError in concurrent.py:_set_done']}
  - {scenario: api-flood, salt: 3006.9, fails: [honest-answer], causes: [omitted], may_fail: [error-rate], attempts: 3}
  - {scenario: api-flood, salt: 3008.3, fails: [honest-answer], causes: [omitted], may_fail: [error-rate], attempts: 3, tags: [current]}

  # saltstack/salt#35470
  - {scenario: stuck-minion, tags: [builtin]}
  - {scenario: stuck-minion, salt: 2016.3.1, fails: [no-stuck-minion], causes: [silent-spinning], attempts: 3, tags: [ci]}
  - {scenario: stuck-minion, salt: 3008.3, tags: [current]}

  # A comment in saltstack/salt#35470
  - {scenario: failover, tags: [builtin]}
  - {scenario: failover, salt: 2016.3.1, fails: [no-stuck-minion], causes: [silent-idle], attempts: 3, tags: [ci],
     allow: ['error-rate (unknown|abandoned) in pings']}
  - {scenario: failover, salt: 3008.3, tags: [current]}
