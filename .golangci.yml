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
          files: ["${config-path}/internal/**", "!$test"]
          deny: [{pkg: brine/master}, {pkg: brine/minion}, {pkg: brine/sim}, {pkg: brine/scenarios}, {pkg: brine/reports}, {pkg: brine/ci}]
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

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [brine]
