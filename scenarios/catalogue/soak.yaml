name: soak
summary: Under a steady load of every kind, no process of Salt's keeps memory, descriptors or work for each request, and the job cache keeps to its retention.
duration: 155s
drain: 2m
master:
  api: cherrypy
  # Few workers each get many requests, and short rounds give maintenance many turns.
  config: {worker_threads: 3, rest_cherrypy: {thread_pool: 2}, keep_jobs_seconds: 20, loop_interval: 2}
minions:
  - {name: real, kind: real}
  - {name: sim, count: 4}
# Each caller waits for its last answer, since a backlog on a busy machine would look like a leak.
workloads:
  - {name: real-jobs, kind: job, minions: real, function: test.echo, size: 8KiB, concurrency: 2, every: 330ms, timeout: 2m}
  - {name: jobs, kind: job, minions: sim, function: test.echo, size: 8KiB, spread: true, concurrency: 1, every: 150ms, timeout: 2m}
  - {name: calls, kind: job, minions: sim, via: api, function: test.echo, size: 8KiB, spread: true, concurrency: 1, every: 100ms, timeout: 2m}
  - {kind: pillar, minions: sim, concurrency: 1, every: 500ms, timeout: 2m}
  - {kind: file, minions: sim, size: 16KiB, concurrency: 1, every: 100ms, timeout: 2m}
  - {kind: events, minions: sim, size: 16KiB, concurrency: 1, every: 100ms, timeout: 2m}
  - {kind: mine, minions: sim, concurrency: 1, every: 200ms, timeout: 2m}
  # Salt has a buffer of 1 MiB for each stream, whose pages it takes as the bytes come. These fill them at the start.
  - {name: first-events, kind: events, minions: sim, size: 48KiB, concurrency: 1, for: 15s, timeout: 2m}
  - {name: first-files, kind: file, minions: sim, size: 48KiB, concurrency: 1, for: 15s, timeout: 2m}
  - {name: first-jobs, kind: job, minions: sim, function: test.echo, size: 24KiB, concurrency: 1, for: 15s, timeout: 2m}
checks:
  # Sound workers gain up to 1 KiB a request while they warm up.
  - bounded: {leak: 1200B, resolution: 8KiB}
  - healthy
  - no-lost-return
  - error-rate
allow:
  # Salt's sweep of the job cache takes the folder of a job that is just being stored for a damaged one.
  - master raised FileNotFoundError in (atomicfile.py:close|tempfile.py:_mkstemp_inner).*/cache/jobs
