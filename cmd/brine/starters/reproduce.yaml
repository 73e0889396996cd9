# yaml-language-server: $schema=scenario.schema.json
# For an editor to check this file: brine schema > scenario.schema.json
#
# A start for a report of your own. Change it until it fails on the reported release, and passes without the fault:
#   brine run reproduce.yaml --salt 3006.9
#   brine run reproduce.yaml --salt 3006.9 --set 'faults=[]'
# The catalogue may have a nearer one: try "brine list" with the symptom, in your own words.

# Say what Salt should do, and what the reporter saw instead.
summary: A minion must get its return to a master that was away for a moment.
symptom: Returns go missing when the master is slow.

duration: 10s

# The reporter's options, by Salt's own names.
master:
  config: {worker_threads: 3}
minions:
  # With "kind: real" these are Salt's own minions, which a bug in the minion needs.
  - {name: web, count: 5, config: {return_retry_tries: 3}}

# What the reporter was doing. With "via: cli" it goes through the salt command, whose --timeout is then this timeout.
workloads:
  - {kind: job, function: test.ping, rate: 1/s, timeout: 30s}

# A race that shows once a week under load can be made to show each time. "brine list faults" has the ways.
faults:
  - {kind: master-down, how: freeze, at: 3s, for: 2s}

# Every check that needs no threshold. Once one fails, name it here to make the scenario say just that.
checks: all
