version: "2"

run:
  timeout: 10m
  build-tags: [thorough]

formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt:
      module-path: holdfast
    goimports:
      local-prefixes: [holdfast]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [unparam] # A harness takes names, even if most tests pass the same one.

  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: file-length-limit
          arguments: [{ max: 500 }]
    staticcheck:
      checks: [all]
    thelper:
      test:
        begin: false # The bodies passed to eachCLI are tests, not helpers.

    # Imports run one way: front ends, then the engine, then pure code.
    depguard:
      rules:
        protocol:
          files:
            - $all
            - "!**/internal/tfserver/**"
            - "!**/internal/classic/**"
            - "!**/internal/frontend/**"
            - "!**/internal/xmlschema/**"
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-
              desc: only tfserver speaks the plugin protocol
        front-ends:
          files: ["**/internal/classic/**", "**/internal/frontend/**", "**/internal/xmlschema/**"]
          allow: [github.com/hashicorp/terraform-plugin-log]
          list-mode: lax
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-
              desc: front ends get typed values from tfserver, and may only log
        shared-by-front-ends:
          files: ["**/internal/check/**", "**/internal/frontend/**"]
          deny:
            - pkg: holdfast/internal/classic
              desc: what the front ends share knows neither of them
            - pkg: holdfast/internal/xmlschema
              desc: what the front ends share knows neither of them
        engine:
          files:
            - "**/internal/connect/**"
            - "**/internal/dhcp/**"
            - "**/internal/disks/**"
            - "**/internal/domain/**"
            - "**/internal/home/**"
            - "**/internal/xslt/**"
            - "**/internal/image/**"
            - "**/internal/network/**"
            - "**/internal/seed/**"
            - "**/internal/storage/**"
            - "**/internal/virt/**"
            - "**/internal/wire/**"
          deny:
            - pkg: github.com/hashicorp/terraform
              desc: the engine knows nothing of Terraform
            - pkg: holdfast/internal/tfserver
              desc: the engine knows nothing of Terraform
            - pkg: holdfast/internal/check
              desc: the engine knows nothing of Terraform
            - pkg: holdfast/internal/classic
              desc: front ends import the engine, never the reverse
            - pkg: holdfast/internal/frontend
              desc: front ends import the engine, never the reverse
            - pkg: holdfast/internal/xmlschema
              desc: front ends import the engine, never the reverse
        pure:
          files:
            - "**/internal/domxml/**"
            - "**/internal/match/**"
            - "**/internal/netxml/**"
            - "**/internal/plan/**"
            - "**/internal/xmltree/**"
          list-mode: lax
          allow:
            - holdfast/internal/domxml
            - holdfast/internal/match
            - holdfast/internal/netxml
            - holdfast/internal/plan
            - holdfast/internal/xmltree
          deny:
            - pkg: holdfast/
              desc: pure packages import only each other
            - pkg: github.com/digitalocean/go-libvirt
              desc: pure packages never talk to libvirt
            - pkg: github.com/hashicorp/terraform
              desc: pure packages know nothing of Terraform
        linode-plan:
          files: ["**/internal/linode/plan/**"]
          deny:
            - pkg: holdfast/
              desc: the planner imports nothing of ours
            - pkg: github.com/linode/linodego
              desc: the planner never talks to Linode
        linode-executor:
          files: ["**/internal/linode/executor/**"]
          deny:
            - pkg: holdfast/internal/tfserver
              desc: the executor knows nothing of Terraform
        linode-product:
          files: ["**/internal/linode/**", "**/cmd/**", "!$test", "!**/internal/linode/live/**"]
          deny:
            - pkg: holdfast/internal/linode/fake
              desc: the fake is not part of any provider
            - pkg: holdfast/internal/linode/live
              desc: the sweeper is not part of any provider
        product:
          files:
            - $all
            - "!$test"
            - "!**/internal/bench/**"
            - "!**/internal/demo/**"
            - "!**/internal/testhost/**"
          deny:
            - pkg: holdfast/internal/testhost
              desc: the test host is not part of any provider
            - pkg: github.com/opentofu/tofudl
              desc: tofudl is for set-up only
