name: silent-link
summary: A minion whose idle connections a firewall has forgotten, with no word to either end, must answer again within a minute.
symptom: Idle minions behind a firewall or NAT stop responding until they are restarted.
source: https://github.com/saltstack/salt/issues/26888
# Salt leaves a connection idle for 300 s before it tests it. A lower tcp_keepalive_idle cures this.
class: default-setting
duration: 10s
drain: 1s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, kind: real}
faults:
  - {kind: half-open, at: 2s}
checks:
  - no-stuck-minion: {within: 52s}
