version: "2"

run:
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/simpoll/simpoll]

linters:
  default: none
  # govet is not here: `make lint` runs go vet itself.
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - ineffassign
    - intrange
    - makezero
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - staticcheck
    - testifylint
    - unconvert
    - unused
    - usestdlibvars
    - usetesting
    - wastedassign
    - zerologlint

  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # Tests choose between assert and require, and compare exact floats on purpose.
      disable: [require-error, float-compare]

    # Imports run one way: cmd → internal → services → libs → api/gen.
    depguard:
      rules:
        libs:
          files: ["${base-path}/libs/**"]
          deny:
            - {pkg: github.com/simpoll/simpoll/services, desc: libraries know nothing of services}
            - {pkg: github.com/simpoll/simpoll/internal, desc: libraries know nothing of the CLI}
        services:
          files: ["${base-path}/services/**"]
          deny:
            - {pkg: github.com/simpoll/simpoll/internal, desc: services know nothing of the CLI}
        control:
          files: ["${base-path}/services/control/**", "${base-path}/cmd/simpoll-control/**"]
          deny:
            - &no-dispatcher {pkg: github.com/simpoll/simpoll/services/dispatcher, desc: only internal/dev joins services}
            - &no-executor {pkg: github.com/simpoll/simpoll/services/executor, desc: only internal/dev joins services}
        dispatcher:
          files: ["${base-path}/services/dispatcher/**", "${base-path}/cmd/simpoll-dispatcher/**"]
          deny:
            - &no-control {pkg: github.com/simpoll/simpoll/services/control, desc: only internal/dev joins services}
            - *no-executor
        executor:
          files: ["${base-path}/services/executor/**", "${base-path}/cmd/simpoll-executor/**"]
          deny: [*no-control, *no-dispatcher]
        cli:
          files: ["${base-path}/internal/**", "${base-path}/cmd/simpoll/**", "!${base-path}/internal/dev/**", "!$test"]
          deny:
            - {pkg: github.com/simpoll/simpoll/services, desc: the CLI is a gRPC client; only internal/dev runs services}
        postgres:
          files: ["!${base-path}/services/control/**", "!${base-path}/libs/testenv/**", "!${base-path}/test/**", "!${base-path}/bench/**", "!$test"]
          deny:
            - {pkg: github.com/jackc/pgx, desc: control alone owns the tables}
        nsqd:
          files: ["!${base-path}/internal/dev/**", "!${base-path}/libs/testenv/**", "!${base-path}/test/**", "!${base-path}/bench/**", "!$test"]
          deny:
            - {pkg: github.com/nsqio/nsq/, desc: only internal/dev embeds nsqd}
        testenv:
          files: ["!${base-path}/test/**", "!${base-path}/bench/**", "!**/*test/**", "!$test"]
          deny:
            - {pkg: github.com/simpoll/simpoll/libs/testenv, desc: it is for tests}
        connectors:
          files: ["${base-path}/libs/carrier/**", "!$test"]
          deny:
            - {pkg: github.com/redis, desc: a connector is handed what it needs}
            - {pkg: github.com/simpoll/simpoll/libs/queue, desc: a connector is handed what it needs}
            - {pkg: github.com/simpoll/simpoll/libs/limiter, desc: a connector is handed what it needs}
        policy:
          files: ["${base-path}/libs/policy/**", "!$test"]
          deny:
            - {pkg: github.com/redis, desc: policy does no I/O}
            - {pkg: net, desc: policy does no I/O}
            - {pkg: os, desc: policy does no I/O}

  exclusions:
    presets: [comments, std-error-handling]
