version: "2"

linters:
  default: standard
  # CI runs go vet by itself.
  disable: [govet]
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - funlen
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^history\.Record\.', msg: 'the fields of a record mean what its kind says; use event.Of'}
        - {pattern: '^history\.Recorder\.(Record|Fork)$', msg: 'record events, through event.Recorder'}
    funlen:
      lines: 70
      statements: 45
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layering of docs/architecture.md. Tests may cross it.
      rules:
        below-cmd:
          files: ["!${config-path}/cmd/**", "!$test"]
          deny: [{pkg: brine/cmd}]
        child-processes:
          files: ["${config-path}/cmd/reexec/**", "${config-path}/cmd/internal/**", "!$test"]
          deny: [{pkg: brine/sim}, {pkg: brine/scenarios}, {pkg: brine/reports}, {pkg: brine/ci}]
        internal:
          files: ["${config-path}/internal/**", "!${config-path}/internal/event/**", "!$test"]
          deny: [{pkg: brine/master}, {pkg: brine/minion}, {pkg: brine/sim}, {pkg: brine/scenarios}, {pkg: brine/reports}, {pkg: brine/ci}]
        event:
          files: ["${config-path}/internal/event/**", "!$test"]
          allow: [$gostd, brine/sim/history, github.com/segmentio/encoding]
        host:
          files: ["${config-path}/internal/host/**", "!$test"]
          deny: [{pkg: brine/internal/py}, {pkg: brine/internal/wire}, {pkg: brine/internal/salt}]
        python:
          files: ["${config-path}/internal/py/**", "!$test"]
          deny: [{pkg: brine/internal/host}, {pkg: brine/internal/wire}, {pkg: brine/internal/salt}]
        wire:
          files: ["${config-path}/internal/wire/**", "!$test"]
          deny: [{pkg: brine/internal/salt}]
        master:
          files: ["${config-path}/master/**", "!$test"]
          deny: [{pkg: brine/minion}, {pkg: brine/sim}, {pkg: brine/scenarios}, {pkg: brine/reports}, {pkg: brine/ci}]
        minion:
          files: ["${config-path}/minion/**", "!$test"]
          deny: [{pkg: brine/master}, {pkg: brine/sim}, {pkg: brine/scenarios}, {pkg: brine/reports}, {pkg: brine/ci}]
        scenarios:
          files: ["${config-path}/scenarios/**", "!$test"]
          deny: [{pkg: brine/master}, {pkg: brine/minion}, {pkg: brine/sim}, {pkg: brine/reports}, {pkg: brine/ci}]
        sim:
          files: ["${config-path}/sim/**", "!$test"]
          deny: [{pkg: brine/reports}, {pkg: brine/ci}]
        run-folder-and-trial:
          files: ["${config-path}/sim/history/**", "${config-path}/sim/result/**", "${config-path}/sim/trial/**", "!$test"]
          list-mode: lax
          allow: [brine/sim/history, brine/sim/result]
          deny: [{pkg: brine/sim}, {pkg: brine/scenarios}, {pkg: brine/master}, {pkg: brine/minion}]
        searches:
          files: ["${config-path}/sim/capacity/**", "${config-path}/sim/search/**", "!$test"]
          deny: [{pkg: brine/sim/internal, desc: a search makes its runs through sim/trial}, {pkg: brine/master}, {pkg: brine/minion}]
        record:
          files: ["${config-path}/sim/record/**", "!$test"]
          list-mode: lax
          allow: [brine/sim/internal/deploy]
          deny: [{pkg: brine/sim/internal}, {pkg: brine/master}, {pkg: brine/minion}]
        promise:
          files: ["${config-path}/sim/internal/**", "!$test"]
          deny: [{pkg: brine/sim/internal/promise, desc: a run knows it only as a kind of workload}]
        kinds-of-target:
          files: ["${config-path}/sim/internal/**", "!${config-path}/sim/internal/deploy/**", "!$test"]
          deny: [{pkg: brine/sim/internal/deploy/, desc: only deploy knows which kind of target a run has}]
        checks:
          files: ["${config-path}/sim/internal/check/**", "${config-path}/sim/internal/judge/**", "!$test"]
          list-mode: lax
          allow: [brine/sim/internal/check]
          deny: [{pkg: brine/sim/internal, desc: a verdict comes from the history alone}]
        below-the-run:
          files: ["${config-path}/sim/internal/daemon/**", "${config-path}/sim/internal/deploy/**", "${config-path}/sim/internal/observe/**", "!$test"]
          deny: [{pkg: brine/sim/internal/fleet}, {pkg: brine/sim/internal/workload}, {pkg: brine/sim/internal/fault}, {pkg: brine/sim/internal/check}]
        load:
          files: ["${config-path}/sim/internal/fleet/**", "${config-path}/sim/internal/workload/**", "${config-path}/sim/internal/fault/**", "${config-path}/sim/internal/promise/**", "!$test"]
          deny: [{pkg: brine/sim/internal/check}, {pkg: brine/sim/internal/judge}, {pkg: brine/sim/internal/run}]
        workloads:
          files: ["${config-path}/sim/internal/workload/**", "${config-path}/sim/internal/promise/**", "!$test"]
          deny: [{pkg: brine/sim/internal/fault}, {pkg: brine/sim/internal/fleet$}, {pkg: brine/sim/internal/fleet/agents}]
        fleet:
          files: ["${config-path}/sim/internal/fleet/**", "!$test"]
          deny: [{pkg: brine/sim/internal/fault}]
        reports:
          files: ["${config-path}/reports/**", "!$test"]
          list-mode: lax
          allow: [brine/sim/history, brine/sim/result]
          deny: [{pkg: brine/master}, {pkg: brine/minion}, {pkg: brine/sim}, {pkg: brine/ci}]
        zeromq:
          files: ["!${config-path}/internal/wire/zmtp/**"]
          deny: [{pkg: github.com/go-zeromq/zmq4, desc: only internal/wire/zmtp bounds what the library reads}]
        msgpack:
          files: ["!${config-path}/internal/wire/pack/**"]
          deny: [{pkg: github.com/vmihailenco/msgpack, desc: only internal/wire/pack checks bytes before decoding them}]
  exclusions:
    presets: [std-error-handling]
    rules:
      # These two read and write the file, and tests may forge one.
      - {linters: [forbidigo], path: '^(internal/event|sim/history)/|_test\.go$'}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [brine]
