# yaml-language-server: $schema=scenario.schema.json
# For an editor to check this file: brine schema > scenario.schema.json
#
# A test of your own for a change to Salt. Run it on the built-in master first, and then on your checkout:
#   brine run guard.yaml
#   brine run guard.yaml --salt ~/src/salt
summary: Jobs, files and pillar stay right while a link is slow and the shared key changes.

# How long the load lasts. Starting the daemons, and waiting for the last returns, come on top.
duration: 15s

master:
  # Any of the master's options, by Salt's own names.
  config: {worker_threads: 3}

# A group is a number of like minions. They are simulated unless the group says "kind: real".
minions:
  - name: web
    count: 20
    grains: {role: web}

# The load. Each workload needs one pace: rate, concurrency, burst or every_minion.
# "brine list job" explains the keys of the kind job, and so on.
workloads:
  # Each job goes to one minion, in turn, and must return this result.
  - {kind: job, spread: true, rate: 2/s, function: grains.get, args: [role], expect: {result: web}}
  - {kind: file, rate: 5/s, size: 64KiB}
  - {kind: pillar, rate: 1/s}

# What goes wrong, and when. "brine list faults" has them all.
faults:
  - {kind: latency, delay: 100ms, at: 2s, for: 4s}
  - {kind: rotate-key, at: 8s}

# What must hold. "all" is every check that needs no threshold.
checks:
  - all
  - error-rate: {max: 0%}
