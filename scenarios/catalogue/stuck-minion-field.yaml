name: stuck-minion-field
summary: Under load alone, none of 80 minions with schedules that coincide may go silent or spin.
source: https://github.com/saltstack/salt/issues/35470
class: defect
duration: 4m
minions:
  # Only a daemon can spin, and five jobs a second cost Salt's a good part of a core, so two of the 80 are real.
  - name: app
    kind: real
    count: 2
    config:
      schedule:
        first: {function: test.ping, seconds: 1}
        second: {function: test.ping, seconds: 1}
        third: {function: test.ping, seconds: 1}
        fourth: {function: test.ping, seconds: 1}
        fifth: {function: test.ping, seconds: 1}
  - {name: web, count: 78}
workloads:
  - {name: app-pings, kind: job, minions: app, rate: 6/m, function: test.ping}
  - {name: web-pings, kind: job, minions: web, rate: 6/m, function: test.ping}
# The report does not show the minions' stderr. To take it away: --set 'faults=[{kind: broken-stderr, minions: app}]'
checks:
  - no-stuck-minion
