# Salt's master, channel, client, minion and job-cache code.
files:
  - salt/master.py
  - salt/daemons/masterapi.py
  - salt/channel/client.py
  - salt/channel/server.py
  - salt/client/__init__.py
  - salt/client/mixins.py
  - salt/minion.py
  - salt/returners/local_cache.py
  - salt/utils/job.py

# Checks may be added for the survivors of the first draw. The second gives the score.
seeds: [1, 2]

# The reasons are model-labelled, from reading the code around each line.
survivors:
  - {salt: "3008.3", seed: 1, file: salt/master.py, line: 497, function: Maintenance.run, operator: drop-statement, harmless: false,
     reason: "Old records of peers' jobs stay on disk. No scenario has peers and a short retention together."}
  - {salt: "3008.3", seed: 1, file: salt/minion.py, line: 3826, function: Minion._prepare_return_pub, operator: negate-condition, harmless: false,
     reason: "The minion logs an error, which healthy sees with errors: true."}
  - {salt: "3008.3", seed: 1, file: salt/channel/server.py, line: 1684, function: PubServerChannel.publish, operator: change-constant, harmless: false,
     reason: "A span gets another name, which shows only with tracing on. No scenario turns that on."}
  - {salt: "3008.3", seed: 1, file: salt/client/__init__.py, line: 2296, function: LocalClient.destroy, operator: drop-statement, harmless: true,
     reason: "A client that is being discarded keeps a reference until it goes."}
  - {salt: "3008.3", seed: 1, file: salt/minion.py, line: 4629, function: Minion.handle_event, operator: change-constant, harmless: false,
     reason: "The minion logs an error, which healthy sees with errors: true."}
  - {salt: "3008.3", seed: 1, file: salt/client/__init__.py, line: 2287, function: LocalClient.destroy, operator: drop-statement, harmless: true,
     reason: "The loader's destroy does nothing."}
  - {salt: "3008.3", seed: 1, file: salt/master.py, line: 2367, function: AESFuncs.__init__, operator: drop-statement, harmless: true,
     reason: "The same function sets the attribute again before anything reads it."}
  - {salt: "3008.3", seed: 1, file: salt/client/__init__.py, line: 1301, function: LocalClient.get_iter_returns, operator: change-constant, harmless: false,
     reason: "A call's own gather_job_timeout is ignored. No exercise gives one."}
  - {salt: "3008.3", seed: 1, file: salt/master.py, line: 1797, function: RequestServer.__bind, operator: swap-arguments, harmless: false,
     reason: "Worker pools can no longer be turned off. No scenario turns them off."}
  - {salt: "3008.3", seed: 1, file: salt/minion.py, line: 3369, function: Minion._thread_return, operator: change-constant, harmless: false,
     reason: "It matters only to a minion with resources, which no scenario has."}
  - {salt: "3008.3", seed: 1, file: salt/master.py, line: 5903, function: ClearFuncs._sync_wheel, operator: swap-arguments, harmless: false,
     reason: "Wheel functions print their progress to the master's output, if they have any. Those of keys have none."}
  - {salt: "3008.3", seed: 1, file: salt/client/__init__.py, line: 428, function: LocalClient._get_timeout, operator: negate-condition, harmless: false,
     reason: "A caller ignores the timeout that it is given, which find-job sees as asked-early."}
  - {salt: "3008.3", seed: 1, file: salt/minion.py, line: 4219, function: Minion._register_resources_with_master, operator: swap-arguments, harmless: false,
     reason: "It spoils one line of the log at the level debug, which scenarios leave off."}
  - {salt: "3008.3", seed: 1, file: salt/minion.py, line: 4836, function: Minion.cleanup_subprocesses, operator: drop-statement, harmless: false,
     reason: "The minion keeps a record of each finished job, which is a leak and for soak to show."}
  - {salt: "3008.3", seed: 1, file: salt/returners/local_cache.py, line: 380, function: save_minions, operator: drop-statement, harmless: false,
     reason: "The job cache names only the minions of a batch's last round, which job-cache sees as wrong-job."}
  - {salt: "3008.3", seed: 1, file: salt/minion.py, line: 1479, function: MasterMinion.gen_modules, operator: drop-statement, harmless: false,
     reason: "The master's own modules lose their utilities. No exercise calls one that needs them."}
  - {salt: "3008.3", seed: 1, file: salt/daemons/masterapi.py, line: 110, function: clean_fsbackend, operator: change-constant, harmless: false,
     reason: "It matters only with the Subversion file server, which no scenario uses."}
  - {salt: "3008.3", seed: 1, file: salt/client/mixins.py, line: 539, function: AsyncClientMixin._proc_function, operator: drop-statement, harmless: false,
     reason: "A runner's process keeps the log handlers of its parent. No difference was found, and none was ruled out."}
  - {salt: "3008.3", seed: 2, file: salt/client/__init__.py, line: 2284, function: LocalClient.destroy, operator: drop-statement, harmless: true,
     reason: "A client that is being discarded keeps its closed listener until it goes."}
  - {salt: "3008.3", seed: 2, file: salt/daemons/masterapi.py, line: 463, function: AutoKey.check_autoreject, operator: change-constant, harmless: false,
     reason: "The option autoreject_file is ignored. No scenario sets it."}
  - {salt: "3008.3", seed: 2, file: salt/master.py, line: 4735, function: AuthFuncs._auth_impl_sync, operator: negate-condition, harmless: false,
     reason: "The event of a rejected sign-in gains an empty field. Checks allow fields that they do not know."}
  - {salt: "3008.3", seed: 2, file: salt/minion.py, line: 3291, function: Minion._thread_return, operator: change-constant, harmless: false,
     reason: "An error message gains a character. Checks leave the wording of errors free."}
  - {salt: "3008.3", seed: 2, file: salt/minion.py, line: 2714, function: Minion._invoke_execution, operator: negate-condition, harmless: false,
     reason: "Each job builds a minion anew, which gives the same results at more cost."}
  - {salt: "3008.3", seed: 2, file: salt/client/mixins.py, line: 354, function: SyncClientMixin.low, operator: drop-statement, harmless: false,
     reason: "Runners are not told their jid or how to report progress. Those that the exercises call need neither."}
  - {salt: "3008.3", seed: 2, file: salt/minion.py, line: 2146, function: Minion._post_master_init, operator: change-boolean-operator, harmless: false,
     reason: "The minion schedules a look at its master that nobody asked for."}
  - {salt: "3008.3", seed: 2, file: salt/minion.py, line: 4903, function: Minion.setup_scheduler, operator: drop-statement, harmless: false,
     reason: "An earlier call has done the same, unless the scheduler is set to start before the minion connects."}
  - {salt: "3008.3", seed: 2, file: salt/master.py, line: 2099, function: MWorker._handle_payload_inner, operator: drop-statement, harmless: false,
     reason: "A gauge of requests in flight never falls, which shows only with metrics on."}
  - {salt: "3008.3", seed: 2, file: salt/minion.py, line: 1414, function: MasterMinion.destroy, operator: change-boolean-operator, harmless: true,
     reason: "An object that is being discarded gets an empty map in place of None."}
  - {salt: "3008.3", seed: 2, file: salt/master.py, line: 2394, function: AESFuncs.__init__, operator: change-constant, harmless: true,
     reason: "The option has a default of its own, so this one is never used."}
  - {salt: "3008.3", seed: 2, file: salt/daemons/masterapi.py, line: 1036, function: RemoteFuncs.minion_pub, operator: change-constant, harmless: false,
     reason: "A peer's job does not say who asked for it. The exercise does not look."}
  - {salt: "3008.3", seed: 2, file: salt/master.py, line: 1298, function: Master._heartbeat_loop, operator: negate-condition, harmless: false,
     reason: "The file that a liveness probe reads goes stale. No check reads it."}
