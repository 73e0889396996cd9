name: process-cap
summary: A minion with process_count_max must not lose a job that comes while another is in the middle of writing its proc file. The mine is off, which keeps a like defect in Salt's scheduler out of the verdict.
symptom: 'A minion with process_count_max loses jobs, and logs "Unpack failed: incomplete input" or that it could not deserialize msgpack.'
source: https://github.com/saltstack/salt/issues/60094
class: defect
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
