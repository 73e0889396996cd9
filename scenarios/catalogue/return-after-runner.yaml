name: return-after-runner
summary: A worker that has started a runner must still put large returns on the bus.
symptom: Large returns are lost, and missing from the bus, after a runner was started through the API.
class: defect
duration: 8s
drain: 8s
master:
  config: {worker_threads: 3, transport: tcp}
minions:
  - {name: web, count: 3}
workloads:
  # Each worker connects to the bus for these, and a runner's process then inherits that connection.
  - {name: pings, kind: job, rate: 3/s}
  - {name: runners, kind: job, via: runner, burst: 3, at: 2s}
  # The event of such a return does not fit into a socket's buffer.
  - {name: large, kind: job, function: test.echo, size: 200KiB, burst: 3, at: 7s}
checks: [no-lost-return]
