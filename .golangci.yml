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
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [leadfoot]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
