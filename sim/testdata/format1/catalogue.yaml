name: api-flood-field
summary: The API must not answer an empty success to any of 400 calls at once, on 800 minions and 20 workers, with no fault.
source: https://github.com/saltstack/salt/issues/55953
duration: 30s
drain: 3m
master:
  api: tornado
  config: {worker_threads: 20}
minions:
  - {name: web, count: 800, skip_first_pillar: true}
workloads:
  - {name: flood, kind: job, via: api, spread: true, burst: 400, every: 15s, function: test.ping, timeout: 10s}
checks:
  - honest-answer
  - error-rate: {max: 0%}
---
name: api-flood
summary: The API must not answer an empty success when a return comes before the master's reply to the publish, as it does under a flood. Three replies are held back to make sure of that order.
source: https://github.com/saltstack/salt/issues/55953
duration: 7s
drain: 1m
master:
  api: tornado
  config: {worker_threads: 3, gather_job_timeout: 5}
minions:
  - {name: web, count: 20, skip_first_pillar: true}
workloads:
  # These come first because Salt's API takes in a whole burst before it publishes any, which on a busy machine outlasts the fault.
  - {name: lone-calls, kind: job, via: api, spread: true, rate: 1/s, for: 3s, function: test.ping, timeout: 10s}
  - {name: flood, kind: job, via: api, spread: true, burst: 20, at: 6s, function: test.ping, timeout: 10s}
faults:
  # A flood makes the API slow to read the replies. Holding a few does the same on a machine of any speed.
  - {kind: latency, link: api, request: publish, direction: reply, delay: 2s, hits: 3}
checks:
  - honest-answer
  - error-rate: {max: 0%}
---
name: batch-dropout
summary: A batch must end although its list names a minion that is not there, and another goes away after the first ping.
source: https://github.com/saltstack/salt/issues/66249
duration: 10s
drain: 25s
master:
  config: {worker_threads: 3, gather_job_timeout: 2}
minions:
  - {name: web, count: 4, skip_first_pillar: true}
workloads:
  - {name: batches, kind: batch, batch: 2, absent: 1, burst: 1, timeout: 2s}
faults:
  - {kind: bad-minion, how: die, count: 1}
checks:
  - terminates
---
name: caller-churn
summary: A master must let go of the connections of callers that vanished without closing them.
source: https://github.com/saltstack/salt/issues/69987
# Half of this must be more than the 40 s that a master may take to notice.
duration: 100s
drain: 2s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 1}
workloads:
  - {name: pings, kind: job, rate: 8/s, timeout: 1s}
faults:
  - {kind: half-open, link: client, every: 100ms}
checks:
  - bounded: {growth: 20%}
---
name: duplicate-job-field
summary: Each of 50 polled state runs in flight must run once, on 400 minions and 10 workers, with no fault.
source: https://github.com/saltstack/salt/issues/64060
duration: 1m
drain: 3m
master:
  api: cherrypy
  config: {worker_threads: 10, timeout: 30}
minions:
  - name: web
    count: 400
    skip_first_pillar: true
    behaviour:
      # The report does not say how long its states took.
      state.apply: {time: {min: 5s, max: 25s}}
workloads:
  - {name: calls, kind: state, via: api-async, spread: true, concurrency: 50, poll: 10s, timeout: 2m}
checks:
  - run-once
  - no-lost-return
---
name: duplicate-job
summary: One request to the API must run one job, even if the master's reply to the publish comes late. Two replies are held back.
source: https://github.com/saltstack/salt/issues/64060
duration: 12s
master:
  api: cherrypy
  # Salt's client sends a publish again after timeout, or in 3008 after publish_timeout.
  config: {worker_threads: 3, timeout: 5, publish_timeout: 5}
minions:
  - {name: web, count: 4, skip_first_pillar: true}
workloads:
  - {name: calls, kind: job, via: api-async, spread: true, rate: 1/s, for: 4s, function: test.ping}
faults:
  # The master has published the job by then. Only the API does not know.
  - {kind: latency, link: api, request: publish, direction: reply, delay: 7s, hits: 2}
checks:
  - run-once
  - no-lost-return
---
name: endless-find-job
summary: The salt command must end although a minion that missed the job answers find_job with an error.
source: https://github.com/saltstack/salt/issues/34161
duration: 8s
drain: 20s
master:
  config: {worker_threads: 2, gather_job_timeout: 2}
minions:
  - name: web
    behaviour:
      saltutil.find_job: {fail: 100%}
workloads:
  - {name: calls, kind: job, via: cli, burst: 1, timeout: 2s}
faults:
  - {kind: drop, direction: job, hits: 1}
checks:
  - terminates
---
name: failover-field
summary: Each of 80 minions that checks its master every 30 s must find the third master when the first two have died.
source: https://github.com/saltstack/salt/issues/35041
duration: 76s
drain: 10s
master:
  count: 3
minions:
  - name: web
    kind: real
    count: 80
    config:
      master_type: failover
      master_alive_interval: 30
      master_failback: true
      master_failback_interval: 30
      retry_dns: 0
workloads:
  # Unless minions answer through the second master, they were not put to the test, and the run cannot pass.
  - {name: pings, kind: job, master: 1, spread: true, rate: 4/s, at: 50s, for: 20s, timeout: 5s}
faults:
  - {name: first, kind: master-down, masters: [0], permanent: true}
  - {name: second, kind: master-down, masters: [1], permanent: true, at: 75s}
checks:
  - no-stuck-minion: {within: 2m}
  - no-lost-return
---
name: failover
summary: A minion whose first master dies, and then its second, must find the third and not go back to a dead one.
source: https://github.com/saltstack/salt/issues/35470
duration: 12s
drain: 1s
master:
  count: 3
  config: {worker_threads: 1}
minions:
  # One alone: Salt's alive check reads the host's whole socket table, so another could hide this one's loss.
  - name: web
    kind: real
    config:
      master_type: failover
      master_alive_interval: 2
      master_failback: true
      master_failback_interval: 2
      auth_timeout: 3
      retry_dns: 0
workloads:
  # Unless the minion answers through the second master, it was not put to the test, and the run cannot pass.
  - {name: pings, kind: job, master: 1, rate: 1/s, at: 3s, for: 7s, timeout: 3s}
faults:
  - {name: first, kind: master-down, masters: [0], permanent: true}
  - {name: second, kind: master-down, masters: [1], permanent: true, at: 11500ms}
checks:
  - no-stuck-minion: {within: 20s}
  - no-lost-return
---
name: fleet
summary: A fleet of 2,000 minions under mixed load loses and damages nothing, and stays responsive.
duration: 10s
master:
  config: {worker_threads: 5}
minions:
  - name: web
    count: 1900
    grains: {role: web}
    # Real Salt spends about 0.1 CPU-seconds on a pillar, so only the small group fetches one as it starts.
    skip_first_pillar: true
  - name: db
    count: 100
    grains: {role: db}
workloads:
  - {name: pings, kind: job, minions: web, rate: 12/m, function: test.ping}
  - {name: echoes, kind: job, minions: db, rate: 2/s, spread: true, function: test.echo, size: 1KiB}
  - {name: fetches, kind: file, minions: web, rate: 50/s, size: 16KiB}
  - {name: renders, kind: pillar, minions: db, rate: 2/s}
checks:
  - unique-jid
  - intact
  - no-lost-return
  - no-starvation: {workload: fetches, limit: 5s}
  - latency: {workload: pings, p99: 10s}
  - error-rate: {max: 0%}
---
name: frozen-master
summary: A minion with failover must leave a master that is frozen, as it does one that is dead.
duration: 1s
drain: 1s
master:
  count: 2
  config: {worker_threads: 1}
minions:
  - name: web
    kind: real
    config: {master_type: failover, master_alive_interval: 2, auth_timeout: 3, retry_dns: 0}
faults:
  - {kind: master-down, how: freeze, masters: [0], permanent: true}
checks:
  - no-stuck-minion: {within: 30s}
---
name: highstate
summary: The whole fleet applies its highstate at once, and has finished within 30 s.
duration: 1s
drain: 60s
minions:
  # A highstate begins with a fresh pillar anyway.
  - {name: web, count: 50, grains: {role: web}, skip_first_pillar: true}
# A top file in --file-root or --pillar-root takes the place of the one here.
files:
  top.sls: |
    base:
      '*': [sample.base, sample.web]
  sample/base.sls: |
    motd:
      file.managed:
        - name: {{ opts['cachedir'] }}/sample/motd
        - source: salt://sample/motd
        - makedirs: True
  sample/web.sls: |
    include: [sample.base]
    site:
      file.managed:
        - name: {{ opts['cachedir'] }}/sample/site.conf
        - source: salt://sample/site.conf
        - require: [{file: motd}]
  sample/motd: |
    This host is managed by Salt.
  sample/site.conf: |
    listen 8080;
pillar:
  top.sls: |
    base:
      '*': [sample]
  sample.sls: |
    site:
      name: {{ grains['id'] }}.example
      port: 8080
workloads:
  - {name: highstates, kind: state, sls: highstate, burst: 1, timeout: 60s}
checks:
  - latency: {workload: highstates, max: 30s}
  - error-rate: {max: 0%}
  - no-lost-return
  - intact
---
name: idle-then-ping
summary: When the shared key has changed under an idle fleet, the first pings of single minions must be answered within the 5 s that the salt command waits.
source: https://github.com/saltstack/salt/issues/52841
duration: 6s
minions:
  - {name: web, count: 1000, skip_first_pillar: true}
workloads:
  - {name: pings, kind: job, spread: true, burst: 20, at: 5s}
faults:
  - {kind: rotate-key}
checks:
  - latency: {workload: pings, max: 5s}
  - auth-budget
---
name: large-return
summary: One return of 12 MB must not cost a listener on the bus any others.
source: https://github.com/saltstack/salt/issues/55184
duration: 12s
master:
  config: {worker_threads: 3, max_event_size: 20000000}
minions:
  - name: db
    behaviour:
      test.version: {size: 12MB}
  - {name: web, count: 10, skip_first_pillar: true}
workloads:
  - {name: large, kind: job, minions: db, via: cli, burst: 1, function: test.version, timeout: 10s}
  - {name: batches, kind: batch, minions: web, batch: 5, burst: 1, at: 5s, timeout: 5s}
checks:
  - error-rate: {max: 0%}
  - honest-answer
  - intact
---
name: lost-hot-master
summary: A minion with two hot masters must keep answering one while the other is dead.
source: https://github.com/saltstack/salt/issues/42753
duration: 20s
drain: 10s
master:
  count: 2
  config: {worker_threads: 2}
minions:
  - name: web
    kind: real
    config:
      # Salt sends mine data from the loop that also takes the other master's jobs.
      mine_functions: {test.ping: []}
      schedule:
        mine: {function: mine.update, seconds: 5, return_job: false}
workloads:
  - {name: pings, kind: job, master: 1, rate: 1/2s, timeout: 10s}
faults:
  - {kind: master-down, masters: [0], permanent: true, at: 1s}
checks:
  - latency: {workload: pings, max: 5s}
---
name: mixed-sizes
summary: No job may get lost on its way out when very large and small ones are published together.
source: https://github.com/saltstack/salt/issues/36469
duration: 10s
drain: 1m
minions:
  - {name: web, count: 1}
workloads:
  - {name: large, kind: job, burst: 2, every: 3s, size: 4MiB, timeout: 1m}
  - {name: small, kind: job, burst: 10, every: 1s, timeout: 1m}
checks:
  - no-lost-return
---
name: peer-burst
summary: More peer publishes at once than there are workers must not leave the workers waiting for each other.
source: https://github.com/saltstack/salt/issues/27421
duration: 5s
drain: 20s
master:
  config: {worker_threads: 5}
minions:
  - {name: web, count: 20, skip_first_pillar: true}
workloads:
  - {name: publishes, kind: peer, burst: 20, timeout: 20s}
checks:
  - no-starvation: {workload: publishes, limit: 3s}
---
name: pillar-pool
summary: With a pool of workers set aside for pillar, a slow pillar must not hold up file fetches.
duration: 10s
master:
  config:
    worker_pools:
      pillar: {worker_count: 1, commands: [_pillar]}
      rest: {worker_count: 3, commands: ['*']}
minions:
  - {name: web, count: 20, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 10/s}
  - {name: renders, kind: pillar, minions: db, burst: 1, at: 1s}
faults:
  - {kind: slow-pillar, minions: db, delay: 10s}
checks:
  - no-starvation: {workload: fetches, limit: 1s}
---
name: pillar-storm
summary: The master must keep taking jobs while the whole fleet refreshes its pillar.
source: https://github.com/saltstack/salt/issues/29607
duration: 5s
drain: 20s
minions:
  - {name: web, count: 1000, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: refresh, kind: job, minions: web, burst: 1, function: saltutil.refresh_pillar, timeout: 1m}
  - {name: pings, kind: job, minions: db, rate: 1/s, at: 1s, timeout: 1m}
checks:
  # The salt command gives up on a master after 5 s.
  - latency: {workload: pings, max: 5s}
---
name: process-cap-field
summary: Under load alone, a minion at process_count_max 10 must lose none of the jobs that a runner sends to a list of 120 UUIDs.
source: https://github.com/saltstack/salt/issues/60094
duration: 60s
# Salt looks for room under the cap once in 10 s.
drain: 90s
minions:
  # The race is within one minion, so one of the 120 is there. For more, raise count and lower absent.
  - {name: web, kind: real, ids: uuid, config: {process_count_max: 10}}
workloads:
  # Jobs overlap by chance, and a runner costs Salt's master a process, so the callers wait their turn.
  - {name: jobs, kind: job, via: runner, target: list, absent: 119, concurrency: 12, function: test.ping, timeout: 30s}
checks:
  - intact
  - no-lost-return
---
name: process-cap
summary: A minion with process_count_max must not lose a job that comes while another is in the middle of writing its proc file.
source: https://github.com/saltstack/salt/issues/60094
duration: 9s
drain: 10s
master:
  config: {worker_threads: 2}
minions:
  # Salt's scheduler trips over the same files, with or without a cap, even in 3008. With the mine off it has
  # nothing to run, so the verdict is about the cap alone and does not hang on when the first mine update falls.
  - {name: web, kind: real, config: {process_count_max: 10, mine_enabled: false}}
workloads:
  # A proc file holds the whole publish, and one page of it shows before the rest. In the report, 120 target ids took it past a page.
  # There are fewer jobs than the cap, so none has to wait.
  - {name: jobs, kind: job, rate: 1/s, function: test.ping, size: 6KiB}
faults:
  # Nothing is planted: the job writes its own file, and finishes it when it goes on.
  - {kind: preempt-job}
checks:
  - intact
  - no-lost-return
---
name: process-flood
summary: A minion that is sent 15 jobs at once must keep to its cap of 5 processes.
source: https://github.com/saltstack/salt/issues/43665
duration: 2s
drain: 1m
master:
  config: {worker_threads: 2}
minions:
  - {name: web, kind: real, config: {process_count_max: 5}}
workloads:
  - {name: sleeps, kind: job, burst: 15, function: test.sleep, args: [3], timeout: 1m}
checks:
  - concurrency-cap
---
name: queued-states
summary: State runs with queue=True must run one at a time, also when the later has the lower jid. The master's clock is stepped back to make sure of that.
source: https://github.com/saltstack/salt/issues/69825
duration: 7s
drain: 1m
master:
  config: {worker_threads: 2}
minions:
  - {name: web, kind: real}
workloads:
  - {name: states, kind: state, rate: 1/4s, queue: true, files: 1, sleep: 12s, timeout: 1m}
faults:
  - {kind: clock, how: back, by: 10s, at: 2s}
checks:
  - concurrency-cap: {max: 1}
---
name: resent-return
summary: A return that a minion sends again, because the master was slow to take it, must reach the bus only once.
source: https://github.com/saltstack/salt/issues/65301
duration: 16s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, kind: real}
workloads:
  - {name: sleeps, kind: job, burst: 1, function: test.sleep, args: [3]}
  # The run goes on while this is outstanding, so that a late copy is seen.
  - {name: pings, kind: job, burst: 1, at: 15500ms}
faults:
  # A minion waits 5 to 10 s for the master before it sends a return again.
  - {kind: slow-worker, at: 2s, for: 13s}
checks:
  - return-once
---
name: restart-in-highstate
summary: A state run that is fetching a file when the master restarts must end, and return, within 100 s.
source: https://github.com/saltstack/salt/issues/18595
duration: 12s
drain: 100s
minions:
  - {name: web, kind: real}
workloads:
  - {name: states, kind: state, burst: 1, files: 10, timeout: 100s}
faults:
  # This makes sure that a fetch is in flight when the master goes.
  - {kind: latency, request: file, direction: request, delay: 1s, for: 8s}
  - {kind: master-down, at: 6s, for: 3s}
checks:
  - no-lost-return
---
name: rotation-stall
summary: After the shared key changes, a job for one minion must not stall everyone's file fetches.
source: https://github.com/saltstack/salt/issues/35158
duration: 10s
minions:
  - {name: web, count: 1000, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: db, rate: 5/s}
  # Every minion has to sign in again, only to learn that the job is not for it.
  - {name: ping, kind: job, minions: db, burst: 1, at: 4s}
faults:
  - {kind: rotate-key}
checks:
  - no-starvation: {workload: fetches, limit: 3s}
  - auth-budget
---
name: shared-jid
summary: Two jobs that start in the same microsecond must get different jids. The master's clock is stopped to make sure that some do.
source: https://github.com/saltstack/salt/issues/50165
duration: 4s
drain: 5s
minions:
  - {name: web, count: 4, skip_first_pillar: true}
workloads:
  - {name: calls, kind: job, spread: true, burst: 4, at: 2s, timeout: 5s}
faults:
  - {kind: clock, how: freeze}
checks:
  - unique-jid
---
name: sign-in-storm
summary: The shared key changes, so the whole fleet must sign in again to read the next ping, and has answered it within 30 s.
duration: 6s
drain: 60s
minions:
  - {name: web, count: 250, skip_first_pillar: true}
workloads:
  - {name: pings, kind: job, burst: 1, at: 5s, function: test.ping, timeout: 60s}
faults:
  - {kind: rotate-key}
checks:
  - latency: {workload: pings, max: 30s}
  - auth-budget
  - no-lost-return
  - intact
---
name: silent-link
summary: A minion whose idle connections a firewall has forgotten, with no word to either end, must answer again within a minute.
source: https://github.com/saltstack/salt/issues/26888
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
---
name: slow-pillar-field
summary: With two workers and two clients, the slow pillar of one client must not hold up the other's file fetches.
source: https://github.com/saltstack/salt/issues/51592
duration: 30s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 1}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 1/s}
  - {name: renders, kind: pillar, minions: db, concurrency: 1, for: 25s}
faults:
  - {kind: slow-pillar, minions: db, delay: 5s}
checks:
  - no-starvation: {workload: fetches, limit: 1s}
  - intact
---
name: slow-pillar
summary: A slow pillar must not hold up file fetches while workers are idle.
source: https://github.com/saltstack/salt/issues/51592
duration: 15s
master:
  config: {worker_threads: 5}
minions:
  - {name: web, count: 200, grains: {role: web}, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 20/s, size: 4KiB}
  # One render, which the fault holds to the end: one worker is busy and four are free.
  # It starts late because over TCP some releases hold up only the connections that were made before it.
  - {name: renders, kind: pillar, minions: db, burst: 1, at: 1s}
  - {name: pings, kind: job, minions: web, rate: 1/s, spread: true, function: test.ping, timeout: 30s}
faults:
  - {kind: slow-pillar, minions: db, delay: 15s}
checks:
  - no-starvation: {workload: fetches, limit: 1s}
  - unique-jid
  - intact
  - no-lost-return
---
name: slow-subscriber
summary: On the TCP transport, one subscriber that stops reading must not keep jobs from the others.
source: https://github.com/saltstack/salt/issues/66282
duration: 16s
drain: 5s
master:
  config: {transport: tcp, worker_threads: 3}
minions:
  # Only those that come after the stalled one in the master's own order suffer.
  - {name: web, count: 20, skip_first_pillar: true}
  - {name: db, count: 1, skip_first_pillar: true}
workloads:
  # A compound target goes to every subscriber, so these fill the stalled one's buffers.
  - {name: bulk, kind: job, minions: db, rate: 3/s, for: 5s, size: 700KiB, target: compound}
  - {name: pings, kind: job, minions: web, rate: 1/s, at: 8s, for: 2s, target: compound}
faults:
  - {kind: slow-reader}
checks:
  - latency: {workload: pings, max: 5s}
---
name: split-mine
summary: With two hot masters, mine data that a minion is told to send must reach both.
source: https://github.com/saltstack/salt/issues/29926
duration: 5s
master:
  count: 2
  config: {worker_threads: 2}
minions:
  - {name: web, kind: real}
workloads:
  - {name: sends, kind: job, burst: 1, function: mine.send, args: [test.ping]}
checks:
  - agreement
  - error-rate: {max: 0%}
---
name: stalled-bus
summary: A listener that stops reading the event bus must not hold up other listeners, or the workers.
source: https://github.com/saltstack/salt/issues/69988
duration: 12s
drain: 5s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, count: 10, skip_first_pillar: true}
workloads:
  - {name: events, kind: events, rate: 20/s, size: 100KiB, timeout: 10s}
  - {name: pings, kind: job, spread: true, rate: 1/s, at: 2s, for: 6s, timeout: 10s}
faults:
  - {kind: slow-reader, of: events}
checks:
  - latency: {workload: pings, max: 3s}
---
name: steady-pings
summary: The whole fleet is pinged every 10 s, and has answered within the 5 s for which the salt command waits.
duration: 30s
minions:
  # The first pillar is no part of this load, and would take most of each run.
  - {name: web, count: 250, skip_first_pillar: true}
workloads:
  - {name: pings, kind: job, rate: 6/m, function: test.ping}
checks:
  - latency: {workload: pings, max: 5s}
  - error-rate: {max: 0%}
  - no-lost-return
  - intact
---
name: stuck-minion-field
summary: Under load alone, none of 80 minions with schedules that coincide may go silent or spin.
source: https://github.com/saltstack/salt/issues/35470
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
---
name: stuck-minion
summary: A minion whose stderr has lost its reader must outlive a scheduled job that fails as it starts. A half-written proc file is planted to make the job fail.
source: https://github.com/saltstack/salt/issues/35470
duration: 7s
drain: 1s
master:
  config: {worker_threads: 2}
minions:
  - name: web
    kind: real
    config:
      schedule:
        heartbeat: {function: test.ping, seconds: 1}
faults:
  # Either is harmless alone, and both are healed before the minion is asked to answer.
  - {kind: broken-stderr, minions: web}
  - {kind: torn-proc-file, minions: web, at: 500ms, for: 6s}
checks:
  - no-stuck-minion: {within: 10s}
---
name: syndic-resend
summary: A return that a syndic passes on to a slow master must reach the bus only once. The master's first reply is held back.
source: https://github.com/saltstack/salt/issues/65516
duration: 25s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 3, syndic: true, skip_first_pillar: true}
workloads:
  - {name: echoes, kind: job, burst: 1, function: test.echo}
faults:
  # A syndic waits 5 to 10 s for the master before it sends its returns again.
  - {kind: latency, request: return, direction: reply, delay: 12s, hits: 1}
checks:
  - return-once
  - no-lost-return
---
name: syndic-restart
summary: Minions behind a syndic must answer again after the master above it restarts.
source: https://github.com/saltstack/salt/issues/68915
duration: 6s
drain: 1s
master:
  config: {worker_threads: 2}
minions:
  - {name: web, count: 3, syndic: true, skip_first_pillar: true}
workloads:
  - {name: echoes, kind: job, burst: 1, function: test.echo}
faults:
  - {kind: master-down, how: stop, at: 3s}
checks:
  - no-stuck-minion: {within: 40s}
  - no-lost-return
---
name: tcp-lost-return
summary: On the TCP transport, a job that ends while its master is down must return when the master is back.
source: https://github.com/saltstack/salt/issues/59162
duration: 16s
drain: 40s
master:
  config: {transport: tcp, worker_threads: 3}
minions:
  - {name: web, kind: real}
workloads:
  - {name: sleeps, kind: job, burst: 1, function: test.sleep, args: [5], timeout: 1m}
faults:
  - {kind: master-down, at: 3s, for: 12s}
checks:
  - no-lost-return
---
name: tcp-one-worker
summary: On the TCP transport, one slow pillar must not stop a master that has five workers from answering most requests.
duration: 10s
master:
  config: {transport: tcp, worker_threads: 5}
minions:
  - {name: web, count: 20, skip_first_pillar: true}
  - {name: db, count: 1}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 10/s}
  - {name: renders, kind: pillar, minions: db, burst: 1, at: 1s}
faults:
  - {kind: slow-pillar, minions: db, delay: 10s}
checks:
  # Dealing requests in turn, as on ZeroMQ, holds up only one in five.
  - latency: {workload: fetches, p50: 1s}
---
name: tcp-restart
summary: Minions on the TCP transport must come back after their master restarts, though it is slow to answer a sign-in.
source: https://github.com/saltstack/salt/issues/39463
duration: 35s
drain: 1s
master:
  config: {transport: tcp, worker_threads: 3}
minions:
  - {name: web, kind: real}
workloads:
  # Over ZeroMQ, it takes a job to make a minion sign in again.
  - {name: pings, kind: job, burst: 1, at: 25s, timeout: 9s}
faults:
  - {kind: master-down, for: 3s}
  # In the report, 250 minions sign in at once. This stands for their queue, and is longer than auth_timeout.
  - {kind: latency, request: sign-in, direction: reply, delay: 7s, hits: 1}
checks:
  - no-stuck-minion: {within: 40s}
---
name: unread-events
summary: A listener that stops reading the event bus must not make the master's memory grow without end.
source: https://github.com/saltstack/salt/issues/48498
# A master may wait a minute before it cuts a listener off, and that must fall in the first half.
duration: 140s
master:
  config: {worker_threads: 3}
minions:
  - {name: web, count: 10, skip_first_pillar: true}
workloads:
  - {name: events, kind: events, rate: 2/s, size: 800KiB}
faults:
  - {kind: slow-reader, of: events}
checks:
  - bounded
