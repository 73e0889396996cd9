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
        internal:
          files: ["${config-path}/internal/**", "!${config-path}/internal/event/**", "!$test"]
          deny: [{pkg: brine/master}, {pkg: brine/minion}, {pkg: brine/sim}, {pkg: brine/scenarios}, {pkg: brine/reports}, {pkg: brine/ci}]
        event:
          files: ["${config-path}/internal/event/**", "!$test"]
          allow: [$gostd, brine/sim/history, github.com/segmentio/encoding]
        host-and-python:
          files: ["${config-path}/internal/host/**", "${config-path}/internal/py/**", "!$test"]
          deny: [{pkg: brine/internal/wire}, {pkg: brine/internal/salt}]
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
          files: ["${config-path}/sim/internal/fleet/**", "${config-path}/sim/internal/workload/**", "${config-path}/sim/internal/fault/**", "!$test"]
          deny: [{pkg: brine/sim/internal/check}, {pkg: brine/sim/internal/judge}, {pkg: brine/sim/internal/run}]
        reports:
          files: ["${config-path}/reports/**", "!$test"]
          deny: [{pkg: brine/master}, {pkg: brine/minion}, {pkg: brine/sim$}, {pkg: brine/ci}]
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
