version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A test's builder states what it builds, even where every test so far builds the same.
      - {path: _test\.go, linters: [unparam]}
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/bellows-autoscaler/bellows
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
