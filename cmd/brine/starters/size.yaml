# yaml-language-server: $schema=scenario.schema.json
# For an editor to check this file: brine schema > scenario.schema.json
#
# The load of your estate, for brine to size a master by:
#   brine size size.yaml --salt 3008.3 --minions 5000
# For an answer that you can buy by, add your own configuration and minions:
#   --master-overlay /etc/salt --inventory grains.json --learn --allow-code
summary: Highstates, pings and mine updates, as a mid-sized estate has them.

# Only "brine run" goes by this. "brine size" measures each workload for as long as it needs.
duration: 20s
drain: 5m

# The mix of the fleet. With --minions, the groups grow together.
minions:
  - {name: web, count: 80, ids: "web-{n:02}.example.com", grains: {os: Debian, role: web}}
  - {name: db, count: 20, ids: "db-{n:02}.example.com", grains: {os: Rocky, role: db}}

# Stand-ins for your states. A top file in your own trees takes the place of this one.
files:
  top.sls: |
    base:
      '*': [sample]
  sample.sls: |
    nothing: test.nop

# With every_minion, each minion does it once in that time, so the load grows with the fleet.
workloads:
  - {name: highstates, kind: state, sls: highstate, minions: [web, db], via: schedule, every_minion: 30m}
  - {name: mine, kind: mine, minions: [web, db], send_only: true, every_minion: 10m}
  # One job for the whole fleet, every five minutes.
  - {name: pings, kind: job, function: test.ping, minions: [web, db], burst: 1, every: 5m}

checks:
  - error-rate: {max: 0%}
