name: login-burst
summary: Logins to the API that come together must all succeed, each with a token of its own.
symptom: Logins to salt-api fail with 401 when several come at once.
source: https://github.com/saltstack/salt/issues/20285
class: defect
duration: 15s
master:
  api: cherrypy
  config: {worker_threads: 3}
minions:
  - {name: web}
workloads:
  - {kind: login, burst: 20, every: 5s}
checks: [right-access, {error-rate: {max: 0%}}]
