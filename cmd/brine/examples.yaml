# For each kind, the lines in which its example differs from the plain scenario in explain.go.
workloads:
  job: |
    workloads: [{kind: job, function: test.echo, size: 1KiB, spread: true, rate: 5/s}]
  file: |
    workloads: [{kind: file, size: 100KiB, rate: 10/s}]
  pillar: |
    workloads: [{kind: pillar, concurrency: 2}]
  state: |
    workloads: [{kind: state, files: 5, every_minion: 3s}]
  batch: |
    workloads: [{kind: batch, batch: 2, burst: 1}]
  events: |
    workloads: [{kind: events, tag: app/deployed, rate: 10/s}]
  mine: |
    workloads: [{kind: mine, size: 1KiB, rate: 5/s}]
  peer: |
    workloads: [{kind: peer, rate: 1/s}]
  schedule: |
    minions: [{name: web, count: 5, config: {schedule: {beat: {function: test.ping, hours: 1}}}}]
    workloads: [{kind: schedule, rate: 1/s}]
  reaction: |
    workloads: [{kind: reaction, rate: 2/s}]
  orchestration: |
    # Run it with --salt.
    workloads: [{kind: orchestration, steps: 3, burst: 1}]
  runner: |
    # Run it with --allow-code.
    workloads: [{kind: runner, function: manage.up, rate: 1/2s}]
  login: |
    master: {api: cherrypy}
    workloads: [{kind: login, burst: 5}]
  sign-in: |
    workloads: [{kind: sign-in, rate: 10/s}]
    checks: [error-rate]
  publish: |
    master: {absent_keys: 1}
    workloads: [{kind: publish, rate: 10/s}]
    checks: [error-rate]
  join: |
    workloads: [{kind: join, rate: 2/s}]
  promises: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [pillar, files], burst: 1}]
faults:
  slow-pillar: |
    workloads: [{kind: pillar, rate: 1/s}]
    faults: [{kind: slow-pillar, minions: web, delay: 1s}]
  slow-worker: |
    faults: [{kind: slow-worker, count: 1, at: 1s, for: 2s}]
  kill-worker: |
    faults: [{kind: kill-worker, count: 1, at: 2s}]
  master-down: |
    faults: [{kind: master-down, how: kill, at: 2s, for: 1s}]
  minion-down: |
    faults: [{kind: minion-down, count: 2, at: 2s, for: 1s}]
  rotate-key: |
    faults: [{kind: rotate-key, at: 2s}]
  revoke-key: |
    faults: [{kind: revoke-key, count: 1, at: 1s, for: 2s}]
  partition: |
    # Run it with --salt.
    master: {count: 3, cluster: true}
    faults: [{kind: partition, masters: [1], at: 2s, for: 2s}]
  latency: |
    faults: [{kind: latency, request: return, direction: reply, delay: 500ms}]
  bandwidth: |
    faults: [{kind: bandwidth, per_second: 20KiB}]
  blackhole: |
    faults: [{kind: blackhole, at: 2s, for: 1s}]
  half-open: |
    faults: [{kind: half-open, at: 2s, for: 2s}]
  reset: |
    faults: [{kind: reset, at: 2s, for: 1s}]
  truncate: |
    faults: [{kind: truncate, request: return, direction: reply, hits: 1}]
  drop: |
    faults: [{kind: drop, request: return, direction: request, hits: 1}]
  duplicate: |
    faults: [{kind: duplicate, request: return, hits: 3}]
  slow-reader: |
    faults: [{kind: slow-reader, of: events}]
  bad-minion: |
    faults: [{kind: bad-minion, how: nonsense, count: 1, hits: 2}]
  preempt-job: |
    minions: [{name: web, kind: real}]
    workloads: [{kind: job, size: 16KiB, rate: 2/s}]
    faults: [{kind: preempt-job, hold: 500ms}]
  torn-proc-file: |
    minions: [{name: web, kind: real}]
    faults: [{kind: torn-proc-file, at: 1s, for: 2s}]
  broken-stderr: |
    faults: [{kind: broken-stderr, of: master, at: 1s, for: 2s}]
  limit: |
    faults: [{kind: limit, of: master, open_files: 256}]
  clock: |
    faults: [{kind: clock, how: back, by: 1m, at: 2s, for: 2s}]
  command: |
    # Run it with --allow-code.
    faults: [{kind: command, start: 'echo begun', end: 'echo over', at: 1s, for: 2s}]
checks:
  all: |
    checks: [all, {error-rate: {max: 0%}}]
  healthy: |
    checks: [{healthy: {errors: true}}]
  no-starvation: |
    checks: [{no-starvation: {limit: 2s}}]
  no-lost-return: |
    checks: [{no-lost-return: {deadline: 10s}}]
  honest-answer: |
    master: {api: cherrypy}
    workloads: [{kind: job, via: api, rate: 1/s}]
    checks: [honest-answer]
  terminates: |
    workloads: [{kind: job, via: cli, rate: 1/2s}]
    checks: [terminates]
  no-stuck-minion: |
    faults: [{kind: master-down, at: 2s, for: 1s}]
    checks: [{no-stuck-minion: {within: 30s}}]
  concurrency-cap: |
    minions: [{name: web, config: {process_count_max: 2}}]
    workloads: [{kind: job, function: test.sleep, args: [1], burst: 4}]
    checks: [concurrency-cap]
  bounded: |
    duration: 2m
    checks: [{bounded: {daemon: master}}]
  auth-budget: |
    faults: [{kind: rotate-key, at: 2s}]
    checks: [{auth-budget: {max: 3}}]
  no-lost-event: |
    workloads: [{kind: events, rate: 10/s}]
    checks: [no-lost-event]
  agreement: |
    master: {count: 2}
    workloads: [{kind: mine, rate: 2/s}]
    checks: [agreement]
  react-once: |
    workloads: [{kind: reaction, rate: 2/s}]
    checks: [react-once]
  step-order: |
    # Run it with --salt.
    workloads: [{kind: orchestration, burst: 1}]
    checks: [step-order]
  presence: |
    duration: 12s
    master: {config: {presence_events: true, loop_interval: 1}}
    checks: [presence]
  right-result: |
    workloads: [{kind: job, function: test.echo, args: [hello], rate: 1/s, expect: {result: hello}}]
    checks: [right-result]
  latency: |
    checks: [{latency: {p50: 1s, p99: 5s}}]
  error-rate: |
    checks: [{error-rate: {max: 0.5%}}]
  event-count: |
    checks: [{event-count: {tag: 'salt/job/*/new', function: test.ping, min: 12, max: 12}}]
  command: |
    # Run it with --allow-code.
    checks: [{command: {run: 'echo "{\"examined\": $(wc -l)}"'}}]
  unique-jid: |
    checks: [unique-jid]
  run-once: |
    checks: [run-once]
  intact: |
    checks: [intact]
  return-once: |
    checks: [return-once]
  right-targets: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [targeting], burst: 1}]
    checks: [right-targets]
  right-events: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [events], burst: 1}]
    checks: [right-events]
  find-job: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [find-job], burst: 1}]
    checks: [find-job]
  job-cache: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [job-cache], burst: 1}]
    checks: [job-cache]
  batch-size: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [batches], burst: 1}]
    checks: [batch-size]
  on-schedule: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [schedules], burst: 1}]
    checks: [on-schedule]
  right-access: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [access], burst: 1}]
    checks: [right-access]
  right-pillar: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [pillar], burst: 1}]
    checks: [right-pillar]
  right-files: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [files], burst: 1}]
    checks: [right-files]
  right-mine: |
    minions: [{name: host, kind: real}, {name: web, count: 3}]
    workloads: [{kind: promises, of: [mine], burst: 1}]
    checks: [right-mine]
