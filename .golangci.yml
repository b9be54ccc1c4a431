version: "2"

run:
  build-tags: [slow, rig]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - forbidigo
    - gocyclo
    - misspell
    - nolintlint
    - revive
    - thelper
    - unconvert
    - wastedassign
  settings:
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
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # The rule on rights is for the code that is handed users' paths.
      - text: use internal/caller
        path-except: ^(cmd|boards|harness/internal/(equipment|experiment|importer)|governor/internal/(cpufreq|undo)|internal/(calibration|plan|settings|text|linux/(journal|sysfs)))/|^harness/internal/run/[^/]+$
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
