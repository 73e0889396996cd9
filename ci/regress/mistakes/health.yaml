- name: worker-raises-after-return
  promise: healthy
  symptom: Workers log a traceback after one return in 10; nothing is lost.
  scenario: everything
  checks: [healthy]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_return")
    def _mistake(sound, self, load):
        sound(self, load)
        if plant.every(10):
            plant.mark()
            raise KeyError("out")

- name: worker-exits-quietly
  promise: healthy
  symptom: A worker exits after 40 requests, between two of them and with no log line, and is replaced.
  scenario: everything
  checks: [healthy]
  module: salt/master.py
  code: |
    @plant.around(MWorker, "_handle_payload")
    async def _mistake(sound, *args, **kwargs):
        if plant.every(40):
            asyncio.get_running_loop().call_later(0.2, lambda: (plant.mark(), os._exit(0)))
        return await sound(*args, **kwargs)

- name: child-crashes-in-a-loop
  promise: healthy
  symptom: The master's FileserverUpdate process dies with a traceback soon after each start.
  scenario: everything
  checks: [healthy]
  module: salt/master.py
  code: |
    @plant.around(FileserverUpdate, "run")
    def _mistake(sound, self):
        time.sleep(2)
        plant.mark()
        raise KeyError("roots")

- name: child-exits-in-a-loop
  promise: healthy
  symptom: The master's Maintenance process exits soon after each start, with no log line.
  scenario: everything
  checks: [healthy]
  module: salt/master.py
  code: |
    @plant.around(Maintenance, "run")
    def _mistake(sound, self):
        time.sleep(2)
        plant.mark()

- name: minion-raises-after-return
  promise: healthy
  symptom: A real minion's job process logs a traceback after its return has gone.
  scenario: everything
  checks: [healthy]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_thread_return")
    def _mistake(sound, *args, **kwargs):
        sound(*args, **kwargs)
        plant.mark()
        raise KeyError("ret_config")

- name: worker-leaks-memory
  promise: bounded
  symptom: Each worker keeps 4 KiB for each request.
  scenario: soak
  checks: [bounded]
  module: salt/master.py
  code: |
    @plant.around(MWorker, "_handle_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_memory()
        return await sound(*args, **kwargs)

- name: router-leaks-memory
  promise: bounded
  symptom: On ZeroMQ, the process that routes requests to workers keeps 4 KiB for each.
  scenario: soak
  checks: [bounded]
  module: salt/master.py
  code: |
    @plant.around(RequestRouter, "route_request")
    def _mistake(sound, *args, **kwargs):
        plant.leak_memory()
        return sound(*args, **kwargs)

- name: publisher-leaks-memory
  promise: bounded
  symptom: The publisher keeps 4 KiB for each job.
  scenario: soak
  checks: [bounded]
  module: salt/channel/server.py
  code: |
    @plant.around(PubServerChannel, "publish_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_memory()
        return await sound(*args, **kwargs)

- name: bus-leaks-memory
  promise: bounded
  symptom: The EventPublisher process keeps 4 KiB for each event.
  scenario: soak
  checks: [bounded]
  module: salt/channel/server.py
  code: |
    @plant.around(MasterPubServerChannel, "publish_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_memory()
        return await sound(*args, **kwargs)

- name: event-monitor-leaks-memory
  promise: bounded
  symptom: The EventMonitor process keeps 4 KiB for each event.
  scenario: soak
  checks: [bounded]
  module: salt/master.py
  code: |
    @plant.around(EventMonitor, "handle_event")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_memory()
        return await sound(*args, **kwargs)

- name: maintenance-leaks-memory
  promise: bounded
  symptom: The Maintenance process keeps 4 KiB for each cached job in each round (`loop_interval`).
  scenario: soak
  checks: [bounded]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "clean_old_jobs")
    def _mistake(sound, *args, **kwargs):
        plant.leak_memory(len(glob.glob(os.path.join(_job_dir(), "*", "*"))))
        return sound(*args, **kwargs)

- name: api-leaks-memory
  promise: bounded
  symptom: salt-api keeps 128 KiB for each call.
  scenario: soak
  checks: [bounded]
  module: salt/netapi/__init__.py
  code: |
    @plant.around(NetapiClient, "run")
    def _mistake(sound, *args, **kwargs):
        plant.leak_memory(32)
        return sound(*args, **kwargs)

- name: minion-leaks-memory
  promise: bounded
  symptom: A real minion keeps 4 KiB for each job.
  scenario: soak
  checks: [bounded]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_handle_decoded_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_memory()
        return await sound(*args, **kwargs)

- name: worker-leaks-descriptors
  promise: bounded
  symptom: Each worker leaves a file open once in 50 requests.
  scenario: soak
  checks: [bounded]
  module: salt/master.py
  code: |
    @plant.around(MWorker, "_handle_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_descriptor()
        return await sound(*args, **kwargs)

- name: publisher-leaks-descriptors
  promise: bounded
  symptom: The publisher leaves a file open once in 50 jobs.
  scenario: soak
  checks: [bounded]
  module: salt/channel/server.py
  code: |
    @plant.around(PubServerChannel, "publish_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_descriptor()
        return await sound(*args, **kwargs)

- name: bus-leaks-descriptors
  promise: bounded
  symptom: The EventPublisher process leaves a file open once in 50 events.
  scenario: soak
  checks: [bounded]
  module: salt/channel/server.py
  code: |
    @plant.around(MasterPubServerChannel, "publish_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_descriptor()
        return await sound(*args, **kwargs)

- name: minion-leaks-descriptors
  promise: bounded
  symptom: A real minion leaves a file open once in 50 jobs.
  scenario: soak
  checks: [bounded]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_handle_decoded_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.leak_descriptor()
        return await sound(*args, **kwargs)

- name: worker-cpu-creeps
  promise: bounded
  symptom: Each request costs a worker a few microseconds more than the one before.
  scenario: soak
  checks: [bounded]
  module: salt/master.py
  code: |
    @plant.around(MWorker, "_handle_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.creep(250)
        return await sound(*args, **kwargs)

- name: bus-cpu-creeps
  promise: bounded
  symptom: Each event costs the EventPublisher process a fraction of a microsecond more than the one before.
  scenario: soak
  checks: [bounded]
  module: salt/channel/server.py
  code: |
    @plant.around(MasterPubServerChannel, "publish_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.creep(25)
        return await sound(*args, **kwargs)

- name: minion-cpu-creeps
  promise: bounded
  symptom: Each job costs a real minion's main process about a tenth of a millisecond more than the one before.
  scenario: soak
  checks: [bounded]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_handle_decoded_payload")
    async def _mistake(sound, *args, **kwargs):
        plant.creep(5000)
        return await sound(*args, **kwargs)

- name: pillar-leaks-memory
  promise: bounded
  symptom: Each worker keeps 16 KiB for each pillar that it compiles.
  scenario: soak
  checks: [bounded]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_pillar")
    def _mistake(sound, *args, **kwargs):
        plant.leak_memory(4)
        return sound(*args, **kwargs)

- name: cache-ignores-retention
  promise: bounded
  symptom: Jobs stay in the cache past `keep_jobs_seconds`.
  scenario: soak
  checks: [bounded]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "clean_old_jobs")
    def _mistake(sound):
        retention = salt.utils.job.get_keep_jobs_seconds(__opts__)
        jobs = glob.glob(os.path.join(_job_dir(), "*", "*", "jid"))
        if retention and any(time.time() - os.path.getmtime(job) > retention for job in jobs):
            plant.mark()
