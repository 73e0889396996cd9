name: gate
summary: What a change to Salt must not break. Sound Salt keeps every promise, leaks nothing and recovers from faults, on each transport.
parallel: 2
cases:
  - {name: everything-zeromq, scenario: everything, tags: [zeromq]}
  - {name: everything-tcp, scenario: everything, set: [master.config.transport=tcp], tags: [tcp]}
  - {name: everything-ws, scenario: everything, set: [master.config.transport=ws], needs_salt: 3007, tags: [ws]}
  - {name: everything-tls, scenario: everything, set: [master.tls=true, master.config.worker_pools_enabled=false], tags: [tls]}
  - {name: automation, scenario: automation, needs_salt: 3006, tags: [zeromq]}
  - {name: recovery-zeromq, scenario: recovery, tags: [zeromq]}
  # Over TCP a minion of 3006 may never get over a restart of its master, as tcp-restart shows, so the master only pauses.
  - {name: recovery-tcp, scenario: recovery, set: [master.config.transport=tcp, faults.master-down.how=freeze], tags: [tcp]}
  - {name: soak-zeromq, scenario: soak, tags: [zeromq]}
  # Over TCP, salt-api of 3006 keeps about 65 KiB for each call.
  - {name: soak-tcp, scenario: soak, set: [master.config.transport=tcp], tags: [tcp],
     allow: ['on 3006: memory of (RunNetapi of )?api-0']}
