name: ws-api
summary: salt-api must serve a master whose transport is ws.
symptom: salt-api says that the master is not available when the transport is ws.
class: defect
duration: 4s
master:
  api: cherrypy
  config: {transport: ws, worker_threads: 3}
minions:
  - {name: web}
workloads:
  - {kind: login, burst: 2, at: 2s}
faults:
  # brine adds this file so that the API can start. Salt itself makes it only on ZeroMQ.
  - {kind: command, start: 'rm -f "$BRINE_MASTER_DIRS/sock/workers.ipc"'}
checks: [error-rate]
