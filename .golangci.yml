version: "2"

run:
  build-tags: [slow, rig]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocyclo
    - lll
    - misspell
    - nolintlint
    - revive
    - thelper
    - unconvert
    - wastedassign
  settings:
    # Imports go one way; docs/architecture.md has the order.
    depguard:
      rules:
        recording:
          files: ["${config-path}/recording/**", "!$test"]
          list-mode: lax
          allow: [leadfoot/internal/text/secret]
          deny: [{pkg: leadfoot/}]
        internal:
          files: ["${config-path}/internal/**", "!$test"]
          list-mode: lax
          allow: [leadfoot/internal, leadfoot/recording]
          deny: [{pkg: leadfoot/}]
        boards:
          files: ["${config-path}/boards/**", "!$test"]
          list-mode: lax
          allow: [leadfoot/boards, leadfoot/internal, leadfoot/recording]
          deny: [{pkg: leadfoot/}]
        analysis:
          files: ["${config-path}/analysis/**", "!$test"]
          list-mode: lax
          allow: [leadfoot/analysis, leadfoot/internal, leadfoot/recording]
          deny: [{pkg: leadfoot/}]
        sampler:
          files: ["${config-path}/sampler/**", "!$test"]
          list-mode: lax
          allow: [leadfoot/sampler, leadfoot/boards, leadfoot/internal, leadfoot/recording]
          deny: [{pkg: leadfoot/}]
        governor:
          files: ["${config-path}/governor/**", "!$test"]
          list-mode: lax
          allow: [leadfoot/governor, leadfoot/boards, leadfoot/internal, leadfoot/recording]
          deny: [{pkg: leadfoot/}]
        linux:
          files: ["**/internal/linux/**", "!$test"]
          deny: [{pkg: leadfoot/internal/goruntime}]
        experiment:
          files: ["**/harness/internal/experiment/**", "!$test"]
          deny:
            - pkg: leadfoot/harness/internal/remote
        equipment:
          files: ["**/harness/internal/equipment/**", "!$test"]
          deny:
            - pkg: leadfoot/harness/internal/remote
            - pkg: leadfoot/harness/internal/experiment
        importer:
          files: ["**/harness/internal/importer/**", "!$test"]
          deny:
            - pkg: leadfoot/harness/internal/remote
            - pkg: leadfoot/harness/internal/experiment
            - pkg: leadfoot/harness/internal/equipment
        run:
          files: ["**/harness/internal/run/**", "!$test"]
          deny:
            - pkg: leadfoot/harness/internal/remote
            - pkg: leadfoot/harness/internal/experiment
            - pkg: leadfoot/harness/internal/equipment
            - pkg: leadfoot/harness/internal/importer
        sim:
          files: ["**/harness/internal/sim/**", "!$test"]
          deny:
            - pkg: leadfoot/harness/internal/remote
            - pkg: leadfoot/harness/internal/experiment
            - pkg: leadfoot/harness/internal/equipment
            - pkg: leadfoot/harness/internal/importer
            - pkg: leadfoot/harness/internal/run
        compare:
          files: ["**/analysis/internal/compare/**", "!$test"]
          deny:
            - pkg: leadfoot/analysis/internal/render
        measure:
          files: ["**/analysis/internal/measure/**", "!$test"]
          deny:
            - pkg: leadfoot/analysis/internal/render
            - pkg: leadfoot/analysis/internal/compare
        result:
          files: ["**/analysis/internal/result/**", "!$test"]
          deny:
            - pkg: leadfoot/analysis/internal/render
            - pkg: leadfoot/analysis/internal/compare
            - pkg: leadfoot/analysis/internal/measure
    errcheck:
      exclude-functions:
        # Messages to a terminal. Reports go through a buffer whose flush is checked.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    forbidigo:
      forbid:
        - pattern: ^any$
          msg: use a real type
        - pattern: ^os\.(Open|OpenFile|Create|ReadFile|WriteFile|ReadDir|Mkdir|MkdirAll|Rename|Remove)$
          msg: under sudo a user's path needs the user's rights, so use internal/caller
    gocyclo:
      min-complexity: 25
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # The rule on rights is for the code that is handed users' paths.
      - text: use internal/caller
        path-except: ^(cmd|boards|harness/internal/(equipment|experiment|importer)|governor/internal/(cpufreq|undo)|internal/(calibration|plan|text|linux/(journal|sysfs)))/|^harness/internal/run/[^/]+$
      - text: use internal/caller
        path: _test\.go$
      - text: use internal/caller
        source: \("/proc/

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [leadfoot]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
