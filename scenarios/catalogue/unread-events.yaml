name: unread-events
summary: A listener that stops reading the event bus must not make the master's memory grow without end.
symptom: The master's EventPublisher leaks memory until it is killed for lack of it (OOM).
source: https://github.com/saltstack/salt/issues/48498
class: defect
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
