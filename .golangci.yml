version: "2"

run:
  timeout: 10m
  build-tags: [slow, browser]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        text: a pure package
        path-except: ^internal/(cluster|health|audit|gate|reassign|release|propfile|ledger)/
      - linters: [forbidigo]
        text: a pure package
        path: _test\.go$
      - linters: [forbidigo]
        text: wait for a condition
        path-except: ^internal/e2e/

  settings:
    errorlint:
      # Code compares with == where a wrapped error must not match.
      comparison: false
    gocritic:
      # These are matters of taste.
      disabled-checks: [appendAssign, ifElseChain, mapKey]
    modernize:
      disable: [slicesclip, stringsbuilder]
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: a pure package reads no clock
        - pattern: ^time\.Sleep$
          msg: wait for a condition, never for time
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    depguard:
      # Imports point down: commands, then operations, then pure packages and edges.
      rules:
        # No shipped binary links what exists to test it.
        shipped:
          files: ["$all", "!$test", "!**/internal/{lab,sim,e2e,bench,scripttest,manual}/**"]
          deny:
            - {pkg: kafkaops/internal/lab, desc: only for tests}
            - {pkg: kafkaops/internal/sim, desc: only for tests}
            - {pkg: kafkaops/internal/e2e, desc: only for tests}
            - {pkg: kafkaops/internal/bench, desc: only for tests}
            - {pkg: kafkaops/internal/scripttest, desc: only for tests}
            - {pkg: kafkaops/internal/manual, desc: only for tests}
        # Only commands talk to the user.
        below-front:
          files: ["**/internal/{operation,roll,replace,upgrade,verify,await,cluster,health,audit,gate,reassign,release,propfile,ledger,kafka,security,host,archive,journal,lock}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/cli, desc: return a value or emit an event}
            - {pkg: kafkaops/internal/config, desc: return a value or emit an event}
            - {pkg: kafkaops/internal/render, desc: return a value or emit an event}
            - {pkg: kafkaops/internal/console, desc: return a value or emit an event}
        # Pure packages and edges know no operation.
        below-operations:
          files: ["**/internal/{await,cluster,health,audit,gate,reassign,release,propfile,ledger,kafka,security,host,archive,journal,lock}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/operation, desc: imports point down}
            - {pkg: kafkaops/internal/roll, desc: imports point down}
            - {pkg: kafkaops/internal/replace, desc: imports point down}
            - {pkg: kafkaops/internal/upgrade, desc: imports point down}
            - {pkg: kafkaops/internal/verify, desc: imports point down}
        # Deciding needs no I/O. forbidigo keeps the clock out, since time.Duration is welcome.
        pure:
          files: ["**/internal/{cluster,health,audit,gate,reassign,release,propfile,ledger}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/await, desc: a pure package does no I/O}
            - {pkg: kafkaops/internal/kafka, desc: a pure package does no I/O}
            - {pkg: kafkaops/internal/security, desc: a pure package does no I/O}
            - {pkg: kafkaops/internal/host, desc: a pure package does no I/O}
            - {pkg: kafkaops/internal/archive, desc: a pure package does no I/O}
            - {pkg: kafkaops/internal/journal, desc: a pure package does no I/O}
            - {pkg: kafkaops/internal/lock, desc: a pure package does no I/O}
            - {pkg: os, desc: a pure package does no I/O}
            - {pkg: net$, desc: a pure package does no I/O}
            - {pkg: net/http, desc: a pure package does no I/O}
            - {pkg: github.com/twmb/franz-go, desc: a pure package does no I/O}
            - {pkg: golang.org/x/crypto/ssh, desc: a pure package does no I/O}
        # Any package may use these, so they use none.
        leaves:
          files: ["**/internal/{fault,words,textfile,lazy,await}/**", "!$test"]
          deny:
            - {pkg: kafkaops/, desc: a leaf imports nothing of ours}
        # The witness shares no code with what it checks.
        lab:
          list-mode: lax
          files: ["**/internal/lab/**"]
          allow: [kafkaops/internal/lab]
          deny:
            - {pkg: kafkaops/, desc: the lab imports nothing of ours}
        # Sideways, only upgrade and replace use roll.
        roll:
          files: ["**/internal/{operation,verify}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/roll, desc: only upgrade and replace use roll}
        replace:
          files: ["**/internal/{operation,roll,upgrade,verify}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/replace, desc: no operation uses replace}
        upgrade:
          files: ["**/internal/{operation,roll,replace,verify}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/upgrade, desc: no operation uses upgrade}
        verify:
          files: ["**/internal/{operation,roll,replace,upgrade}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/verify, desc: no operation uses verify}
        # Every pure package may use cluster. Beyond that, gate uses health and audit uses release.
        health:
          files: ["**/internal/{cluster,audit,reassign,release,propfile,ledger}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/health, desc: only gate uses health}
        release:
          files: ["**/internal/{cluster,health,gate,reassign,propfile,ledger}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/release, desc: only audit uses release}
        pure-sideways:
          files: ["**/internal/{cluster,health,audit,gate,reassign,release,propfile,ledger}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/audit$, desc: no pure package uses it}
            - {pkg: kafkaops/internal/gate$, desc: no pure package uses it}
            - {pkg: kafkaops/internal/reassign$, desc: no pure package uses it}
            - {pkg: kafkaops/internal/propfile$, desc: no pure package uses it}
            - {pkg: kafkaops/internal/ledger$, desc: no pure package uses it}
        # An edge declares the interface that it needs of another.
        edge-sideways:
          files: ["**/internal/{kafka,security,host,archive,journal,lock}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/kafka$, desc: no edge uses another}
            - {pkg: kafkaops/internal/host$, desc: no edge uses another}
            - {pkg: kafkaops/internal/archive$, desc: no edge uses another}
            - {pkg: kafkaops/internal/journal$, desc: no edge uses another}
            - {pkg: kafkaops/internal/lock$, desc: no edge uses another}
        # security is the part of kafka that reads credentials.
        security:
          files: ["**/internal/{operation,roll,replace,upgrade,verify,host,archive,journal,lock}/**", "!$test"]
          deny:
            - {pkg: kafkaops/internal/security, desc: only kafka and config use security}
