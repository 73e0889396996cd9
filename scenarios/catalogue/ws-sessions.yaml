name: ws-sessions
summary: A master whose transport is ws must not log an error for each request.
symptom: The master logs "Unclosed client session" again and again when the transport is ws.
class: defect
duration: 3s
master:
  config: {transport: ws, worker_threads: 3}
minions:
  - {name: web, count: 3}
workloads:
  - {kind: job, rate: 2/s}
checks: [{healthy: {errors: true}}, no-lost-return]
