name: recovery
summary: Sound Salt rides out a slow link, a paused and a killed worker, a new key, and restarts of minions and of the master.
duration: 30s
drain: 20s
master:
  config: {worker_threads: 3}
minions:
  - {name: real, kind: real, config: {random_reauth_delay: 1, recon_default: 200, recon_max: 1000, acceptance_wait_time: 1}}
  - {name: web, count: 10, config: {recon_default: 200, recon_max: 1000, acceptance_wait_time: 1}}
workloads:
  # The load stops before the master does: Salt gives up a return that meets a restart, as tcp-lost-return shows.
  - {name: echoes, kind: job, minions: web, function: test.echo, size: 1KiB, rate: 2/s, for: 18s, timeout: 20s}
  - {name: real-echoes, kind: job, minions: real, function: test.echo, size: 1KiB, rate: 1/s, for: 18s, timeout: 20s}
  - {kind: file, minions: web, rate: 2/s, size: 64KiB, for: 18s, timeout: 10s}
  - {kind: events, minions: web, rate: 2/s, for: 18s, timeout: 10s}
faults:
  - {kind: latency, minions: web, delay: 100ms, jitter: 200ms, for: 4s}
  - {kind: slow-worker, count: 1, at: 4s, for: 2s}
  - {kind: rotate-key, at: 7s, for: 8s}
  - {kind: minion-down, minions: web, count: 3, at: 14s, for: 2s}
  - {kind: kill-worker, count: 1, at: 22s, for: 4s}
  - {kind: master-down, how: stop, at: 28s, for: 2s}
checks:
  - all
  - no-stuck-minion: {within: 90s}
