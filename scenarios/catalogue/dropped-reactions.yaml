name: dropped-reactions
summary: Every event that matches a reactor must get its reaction, though earlier ones are still running.
symptom: The reactor misses events under load, and some reactions never run.
source: https://github.com/saltstack/salt/issues/46431
class: default-setting
duration: 2s
drain: 30s
master:
  # The queue is small, so that thirty events do what ten thousand do by default.
  config: {worker_threads: 3, reactor_worker_threads: 2, reactor_worker_hwm: 5}
minions:
  - {name: web, count: 5, behaviour: {test.echo: {time: 500ms}}}
workloads:
  - {kind: reaction, with: runner, burst: 30, at: 1s, timeout: 30s}
checks: [react-once]
