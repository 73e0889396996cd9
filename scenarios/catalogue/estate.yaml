name: estate
summary: Each minion applies its highstate every 30 minutes, and the whole fleet is pinged every 5. It is made for brine size, with your own trees.
# What your pillar schedules comes on top. If that has the highstate, leave this one out with --set 'workloads=[]'.
duration: 1m
drain: 5m
minions:
  - {name: fleet, count: 100}
# A top file in your own trees takes the place of this one.
files:
  top.sls: |
    base:
      '*': [sample]
  sample.sls: |
    nothing: test.nop
workloads:
  - {name: highstates, kind: state, sls: highstate, via: schedule, every_minion: 30m}
  - {name: pings, kind: job, function: test.ping, burst: 1, every: 5m}
checks:
  - error-rate: {max: 0%}
  - no-lost-return
