name: everything
summary: Sound Salt keeps every promise, with each workload, caller and type of target, on real and simulated minions.
duration: 10s
# The exercises go on into the drain, which ends as soon as they have.
drain: 10m
master:
  api: cherrypy
  config: {worker_threads: 3}
minions:
  # On a busy machine a minion would otherwise send its return again, which Salt puts on the bus twice, as resent-return shows.
  - {name: real, kind: real, count: 2, config: {random_reauth_delay: 1, return_retry_timer: 30, return_retry_timer_max: 30}}
  - {name: sim, count: 10, config: &timers {return_retry_timer: 30, return_retry_timer_max: 30}}
  - {name: new, count: 1, config: *timers}
workloads:
  - {kind: promises, burst: 1, timeout: 1m}
  - {name: echoes, kind: job, minions: sim, function: test.echo, size: 2KiB, rate: 2/s, timeout: 2m}
  - {name: burst, kind: job, minions: sim, target: compound, spread: true, burst: 20, timeout: 2m}
  - {name: real-burst, kind: job, minions: real, target: list, spread: true, burst: 4, at: 5s, timeout: 2m}
  - {name: polled, kind: job, minions: sim, via: api-async, burst: 1, at: 2s, poll: 2s, timeout: 2m}
  - {name: calls, kind: job, minions: sim, via: api, spread: true, rate: 0.5/s, timeout: 2m}
  - {name: states, kind: state, minions: sim, spread: true, rate: 0.2/s, timeout: 2m}
  - {kind: batch, minions: sim, batch: 5, burst: 1, at: 8s, timeout: 2m}
  - {kind: file, minions: sim, rate: 3/s, size: 300KiB}
  - {kind: pillar, minions: sim, rate: 0.5/s}
  - {kind: events, minions: sim, rate: 5/s, size: 1KiB}
  - {kind: mine, minions: sim, rate: 2/s}
  - {name: beacons, kind: events, minions: sim, beacon: load, rate: 1/s}
  - {kind: reaction, minions: sim, rate: 0.5/s, timeout: 2m}
  - {kind: login, burst: 3, at: 1s, timeout: 2m}
  - {kind: join, minions: new, burst: 1}
checks:
  - all
  - healthy:
      errors: true
      # The exercises have a command and a state fail, and offer a wrong key and a banned function.
      provoked: ["^(Command '|(stdout|output): out$|retcode: 3$|Failure!$)", brine-guest-, test\.fib]
  - error-rate: {max: 0%}
allow:
  # Salt's sweep of the job cache takes the folder of a job that is just being stored for a damaged one.
  - master logged Unable to remove .*Directory not empty
  - master raised FileNotFoundError in (atomicfile.py:close|tempfile.py:_mkstemp_inner).*/cache/jobs
  # Over TCP, a minion of 3006 logs this as it starts.
  - minion logged Got response for message_id None
  # find-job gives the API a short timeout, which Salt holds the publish to as well. Over TCP, a busy master's late reply is logged.
  - api logged Got response for message_id .* that we are not tracking
  # With TLS, a master logs the name of each client as an error.
  - master logged Request client cert
  # Salt leaves the session of each request on a WebSocket open, as ws-sessions shows, and its loop has gone when that is collected.
  - 'on ws: logged (Unclosed (client session|connector)|Task was destroyed)'
  - 'on ws: raised (RuntimeError|an exception) in (base_events.py:(_check_closed|call_soon)|tasks.py:create_task|client_reqrep.py:__del__)'
