- name: master-drops-keywords
  promise: arguments
  symptom: Keyword arguments never reach the minions.
  scenario: everything
  checks: [right-result, intact]
  module: salt/master.py
  code: |
    @plant.around(ClearFuncs, "_prep_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        given = list(load["arg"])
        load["arg"] = plant.instead(given, [a for a in given if not (isinstance(a, dict) and a.get("__kwarg__"))])
        return load

- name: master-reverses-arguments
  promise: arguments
  symptom: Positional arguments arrive in reverse order.
  scenario: everything
  checks: [right-result, intact]
  module: salt/master.py
  code: |
    @plant.around(ClearFuncs, "_prep_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        given = list(load["arg"])
        load["arg"] = plant.instead(given, given[::-1])
        return load

- name: master-cuts-long-argument
  promise: arguments
  symptom: An argument is cut at 4 KiB.
  scenario: everything
  checks: [right-result, intact]
  module: salt/master.py
  code: |
    @plant.around(ClearFuncs, "_prep_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        given = list(load["arg"])
        load["arg"] = plant.instead(given, [a[:4096] if isinstance(a, str) else a for a in given])
        return load

- name: master-mangles-non-ascii
  promise: arguments
  symptom: Characters outside ASCII in an argument arrive as question marks.
  scenario: everything
  checks: [right-result, intact]
  module: salt/master.py
  code: |
    @plant.around(ClearFuncs, "_prep_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        given = list(load["arg"])
        load["arg"] = plant.instead(given, [a.encode("ascii", "replace").decode() if isinstance(a, str) else a for a in given])
        return load

- name: minion-drops-falsy-arguments
  promise: arguments
  symptom: On a real minion the function never gets arguments such as 0, false or an empty text; `fun_args` is right.
  scenario: everything
  checks: [right-result, intact]
  module: salt/minion.py
  code: |
    @plant.around(globals(), "load_args_and_kwargs")
    def _mistake(sound, *args, **kwargs):
        given, named = sound(*args, **kwargs)
        return plant.instead((given, named), ([a for a in given if a], named))

- name: minion-numbers-become-text
  promise: arguments
  symptom: On a real minion the function gets numbers as text; `fun_args` is right.
  scenario: everything
  checks: [right-result, intact]
  module: salt/minion.py
  code: |
    @plant.around(globals(), "load_args_and_kwargs")
    def _mistake(sound, *args, **kwargs):
        given, named = sound(*args, **kwargs)
        return plant.instead((given, named), ([str(a) if type(a) in (int, float) else a for a in given], named))

- name: minion-drops-keywords
  promise: arguments
  symptom: On a real minion the function gets no keyword arguments; `fun_args` is right.
  scenario: everything
  checks: [right-result, intact]
  module: salt/minion.py
  code: |
    @plant.around(globals(), "load_args_and_kwargs")
    def _mistake(sound, *args, **kwargs):
        given, named = sound(*args, **kwargs)
        return plant.instead((given, named), (given, {k: v for k, v in named.items() if k.startswith("__pub_")}))

- name: command-leaves-arguments-as-text
  promise: arguments
  symptom: The salt command sends `1` and `[a, b]` as text.
  scenario: everything
  checks: [right-result, intact]
  module: salt/utils/args.py
  code: |
    @plant.around(globals(), "yamlify_arg")
    def _mistake(sound, arg):
        import sys
        parsed = sound(arg)
        return plant.instead(parsed, arg) if sys.argv[0].endswith("/salt") else parsed

- name: master-failure-as-success
  promise: results
  symptom: "A failed job has `success: true` and `retcode: 0` on the bus, in the cache and for callers."
  scenario: everything
  checks: [right-result]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_return")
    def _mistake(sound, self, load):
        if load.get("retcode"):
            plant.mark()
            load.update(retcode=0, success=True)
        return sound(self, load)

- name: minion-failure-as-success
  promise: results
  symptom: "A real minion reports a failed job with `success: true` and `retcode: 0`."
  scenario: everything
  checks: [right-result]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_prepare_return_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        if load.get("retcode"):
            plant.mark()
            load.update(retcode=0, success=True)
        return load

- name: minion-flattens-retcode
  promise: results
  symptom: A real minion reports any return code above 1 as 1.
  scenario: everything
  checks: [right-result]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_prepare_return_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        if isinstance(load.get("retcode"), int):
            load["retcode"] = plant.instead(load["retcode"], min(load["retcode"], 1))
        return load

- name: minion-cuts-long-return
  promise: results
  symptom: A real minion's return is cut at 4 KiB.
  scenario: everything
  checks: [right-result, intact]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_prepare_return_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        if isinstance(load.get("return"), str):
            load["return"] = plant.instead(load["return"], load["return"][:4096])
        return load

- name: minion-forgets-return-arguments
  promise: results
  symptom: A real minion's return has empty `fun_args`.
  scenario: everything
  checks: [right-events]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_prepare_return_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        if load.get("fun_args"):
            load["fun_args"] = plant.instead(load["fun_args"], [])
        return load

- name: master-drops-falsy-return
  promise: results
  symptom: A return of false, 0 or nothing is acknowledged and lost.
  scenario: everything
  checks: [no-lost-return]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_return")
    def _mistake(sound, self, load):
        if not load.get("return") and load.get("fun") != "saltutil.find_job":
            return plant.mark()
        return sound(self, load)

- name: master-loses-returns
  promise: results
  symptom: One return in 25 is acknowledged and lost.
  scenario: everything
  checks: [no-lost-return]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_return")
    def _mistake(sound, self, load):
        if plant.every(25):
            return plant.mark()
        return sound(self, load)

- name: master-mixes-up-returns
  promise: results
  symptom: One return in 10 carries the result of the worker's previous one.
  scenario: everything
  checks: [right-result, intact]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_return")
    def _mistake(sound, self, load):
        previous, plant.memory["last"] = plant.memory.get("last"), load["return"]
        if plant.every(10):
            load["return"] = plant.instead(load["return"], previous)
        return sound(self, load)

- name: minion-loses-returns
  promise: results
  symptom: A real minion runs one job in 8 and never returns it.
  scenario: everything
  checks: [no-lost-return]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_return_pub")
    def _mistake(sound, self, ret, *args, **kwargs):
        if plant.one_in(8, ret.get("jid")):
            return plant.mark()
        return sound(self, ret, *args, **kwargs)

- name: minion-starts-job-twice
  promise: each job once
  symptom: A real minion runs each job in two processes, and returns twice.
  scenario: everything
  checks: [run-once, return-once]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_invoke_execution")
    def _mistake(sound, *args, **kwargs):
        sound(*args, **kwargs)
        plant.mark()
        return sound(*args, **kwargs)

- name: minion-calls-function-twice
  promise: each job once
  symptom: A real minion calls each job's function twice, and returns once.
  scenario: everything
  checks: [run-once]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_execute_job_function")
    def _mistake(sound, *args, **kwargs):
        sound(*args, **kwargs)
        plant.mark()
        return sound(*args, **kwargs)

- name: minion-skips-jobs-of-one-second
  promise: each job once
  symptom: A real minion takes a job for a repeat if its last one was published in the same second.
  scenario: everything
  checks: [no-lost-return]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_handle_decoded_payload")
    async def _mistake(sound, self, data):
        last, plant.memory["jid"] = plant.memory.get("jid", ""), str(data["jid"])
        if last[:14] == str(data["jid"])[:14] and last != data["jid"]:
            return plant.mark()
        return await sound(self, data)

- name: master-publishes-twice
  promise: each job once
  symptom: One publish in 5 goes out again under a second jid.
  scenario: everything
  checks: [run-once]
  module: salt/master.py
  code: |
    @plant.around(ClearFuncs, "publish")
    async def _mistake(sound, self, load):
        import copy
        again = {**copy.deepcopy(load), "jid": ""}
        reply = await sound(self, load)
        if plant.every(5) and reply.get("load", {}).get("jid"):
            plant.mark()
            await sound(self, again)
        return reply

- name: jid-loses-microseconds
  promise: each job once
  symptom: Jobs published in one second share a jid.
  scenario: everything
  checks: [unique-jid]
  module: salt/utils/jid.py
  code: |
    @plant.around(globals(), "gen_jid")
    def _mistake(sound, *args, **kwargs):
        jid = sound(*args, **kwargs)[:14] + "000000"
        if plant.memory.get("jid") == jid:
            plant.mark()
        plant.memory["jid"] = jid
        return jid

- name: publisher-drops-jobs
  promise: each job once
  symptom: One job in 20 gets a jid and a `new` event, and reaches no minion.
  scenario: everything
  checks: [no-lost-return]
  module: salt/channel/server.py
  code: |
    @plant.around(PubServerChannel, "publish_payload")
    async def _mistake(sound, *args, **kwargs):
        if plant.every(20):
            return plant.mark()
        return await sound(*args, **kwargs)

- name: find-job-finds-nothing
  promise: find_job
  symptom: A real minion denies a job that is running, so callers give up on a job that outlasts their timeout.
  scenario: everything
  checks: [find-job]
  module: salt/modules/saltutil.py
  code: |
    @plant.around(globals(), "find_job")
    def _mistake(sound, jid):
        return plant.instead(sound(jid), {})

- name: find-job-finds-anything
  promise: find_job
  symptom: A real minion says that a finished or unknown job is running.
  scenario: everything
  checks: [find-job]
  module: salt/modules/saltutil.py
  code: |
    @plant.around(globals(), "find_job")
    def _mistake(sound, jid):
        found = sound(jid)
        return plant.instead(found, found or {"jid": jid, "pid": os.getppid()})

- name: caller-never-asks-find-job
  promise: find_job
  symptom: Salt's callers give up at their timeout on a job that is still running.
  scenario: everything
  checks: [find-job]
  module: salt/client/__init__.py
  code: |
    @plant.around(LocalClient, "gather_job_info")
    def _mistake(sound, *args, **kwargs):
        plant.mark()
        return {}

- name: cache-skips-returns
  promise: job cache
  symptom: One return in 5 is on the bus and not in the job cache.
  scenario: everything
  checks: [job-cache]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "returner")
    def _mistake(sound, load):
        if plant.one_in(5, load["jid"], load["id"]):
            return plant.mark()
        return sound(load)

- name: cache-forgets-status
  promise: job cache
  symptom: The job cache has a failed job as a success; the bus is right.
  scenario: everything
  checks: [job-cache]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "returner")
    def _mistake(sound, load):
        if load.get("retcode"):
            load = plant.instead(load, {**load, "retcode": 0, "success": True})
        return sound(load)

- name: cache-cuts-long-return
  promise: job cache
  symptom: The job cache has only the first 4 KiB of a return; the bus is right.
  scenario: everything
  checks: [job-cache]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "returner")
    def _mistake(sound, load):
        if isinstance(load["return"], str):
            load = plant.instead(load, {**load, "return": load["return"][:4096]})
        return sound(load)

- name: cache-forgets-arguments
  promise: job cache
  symptom: "`jobs.list_job` shows a job without its arguments."
  scenario: everything
  checks: [job-cache]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "save_load")
    def _mistake(sound, jid, load, *args, **kwargs):
        if load.get("arg"):
            load = plant.instead(load, {**load, "arg": []})
        return sound(jid, load, *args, **kwargs)

- name: cache-forgets-minions
  promise: job cache
  symptom: "`jobs.list_job` names only one of a job's minions."
  scenario: everything
  checks: [job-cache]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "save_minions")
    def _mistake(sound, jid, minions, *args, **kwargs):
        return sound(jid, plant.instead(list(minions), list(minions)[:1]), *args, **kwargs)

- name: cache-reads-one-short
  promise: job cache
  symptom: Looking up a job with several returns omits one, though it is on disk.
  scenario: everything
  checks: [job-cache]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "get_jid")
    def _mistake(sound, jid):
        returns = sound(jid)
        if len(returns) > 1:
            plant.mark()
            returns.popitem()
        return returns

- name: cache-lists-half
  promise: job cache
  symptom: "`jobs.list_jobs` omits every other job."
  scenario: everything
  checks: [job-cache]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "get_jids")
    def _mistake(sound):
        jobs = sound()
        return plant.instead(jobs, dict(list(jobs.items())[::2]))

- name: cache-cleans-young-jobs
  promise: job cache
  symptom: Each round of maintenance (`loop_interval`) removes jobs that are within their retention.
  scenario: everything
  checks: [job-cache]
  module: salt/returners/local_cache.py
  code: |
    @plant.around(globals(), "clean_old_jobs")
    def _mistake(sound):
        sound()
        for folder in glob.glob(os.path.join(_job_dir(), "*", "*")):
            plant.mark()
            shutil.rmtree(folder, ignore_errors=True)

- name: batch-ten-times-too-large
  promise: batches
  symptom: A batch of 2 runs 20 at once.
  scenario: everything
  checks: [batch-size]
  module: salt/utils/batch_state.py
  code: |
    @plant.around(globals(), "get_batch_size")
    def _mistake(sound, asked, count):
        size = sound(asked, count)
        plant.instead(min(size, count), min(10 * size, count))
        return 10 * size

- name: batch-one-too-large
  promise: batches
  symptom: A batch runs one minion more at once than it was told to.
  scenario: everything
  checks: [batch-size]
  module: salt/utils/batch_state.py
  code: |
    @plant.around(globals(), "get_batch_size")
    def _mistake(sound, asked, count):
        size = sound(asked, count)
        plant.instead(min(size, count), min(size + 1, count))
        return size + 1

- name: batch-percent-as-count
  promise: batches
  symptom: A batch of `25%` runs 25 at once.
  scenario: everything
  checks: [batch-size]
  module: salt/utils/batch_state.py
  code: |
    @plant.around(globals(), "get_batch_size")
    def _mistake(sound, asked, count):
        size = sound(str(asked).rstrip("%"), count)
        plant.instead(min(sound(asked, count), count), min(size, count))
        return size

- name: batch-skips-last
  promise: batches
  symptom: A batch never runs on its last minion.
  scenario: everything
  checks: [batch-size]
  module: salt/utils/batch_state.py
  code: |
    @plant.around(globals(), "create_batch_state")
    def _mistake(sound, opts, minions, *args, **kwargs):
        if len(minions) > 1:
            minions = plant.instead(list(minions), list(minions)[:-1])
        return sound(opts, minions, *args, **kwargs)

- name: batch-repeats-first
  promise: batches
  symptom: A batch runs on its first minion again at the end.
  scenario: everything
  checks: [batch-size]
  module: salt/utils/batch_state.py
  code: |
    @plant.around(globals(), "create_batch_state")
    def _mistake(sound, *args, **kwargs):
        state = sound(*args, **kwargs)
        if len(state["pending"]) > state["batch_size"]:
            state["pending"] = plant.instead(state["pending"], state["pending"] + state["pending"][:1])
        return state

- name: schedule-fires-twice
  promise: schedules
  symptom: A real minion's scheduled job runs twice each time.
  scenario: everything
  checks: [on-schedule]
  module: salt/utils/schedule.py
  code: |
    @plant.around(Schedule, "_run_job")
    def _mistake(sound, self, func, data, *args, **kwargs):
        if not data["name"].startswith("__"):
            plant.mark()
            sound(self, func, data, *args, **kwargs)
        return sound(self, func, data, *args, **kwargs)

- name: schedule-skips-turns
  promise: schedules
  symptom: A real minion's scheduled job misses every other turn.
  scenario: everything
  checks: [on-schedule]
  module: salt/utils/schedule.py
  code: |
    @plant.around(Schedule, "_run_job")
    def _mistake(sound, self, func, data, *args, **kwargs):
        if not data["name"].startswith("__") and plant.every(2):
            return plant.mark()
        return sound(self, func, data, *args, **kwargs)

- name: schedule-drops-arguments
  promise: schedules
  symptom: A real minion's scheduled job runs without its arguments.
  scenario: everything
  checks: [on-schedule]
  module: salt/utils/schedule.py
  code: |
    @plant.around(Schedule, "_run_job")
    def _mistake(sound, self, func, data, *args, **kwargs):
        if not data["name"].startswith("__") and (data.get("args") or data.get("kwargs")):
            data = plant.instead(data, {**data, "args": [], "kwargs": {}})
        return sound(self, func, data, *args, **kwargs)

- name: schedule-outlives-delete
  promise: schedules
  symptom: A real minion's scheduled job goes on after `schedule.delete` has succeeded.
  scenario: everything
  checks: [on-schedule]
  module: salt/utils/schedule.py
  code: |
    @plant.around(Schedule, "delete_job")
    def _mistake(sound, self, name, *args, **kwargs):
        job = self.opts["schedule"].get(name)
        sound(self, name, *args, **kwargs)
        if job and not name.startswith("__"):
            plant.mark()
            self.opts["schedule"][name] = job
