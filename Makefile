# Extra flags for go test, such as TESTFLAGS='-run SCSI -v'.
TESTFLAGS ?=
# Flags for make bench, such as BENCHFLAGS='-only fleet-10/ -classic ../0.8.3'.
BENCHFLAGS ?=
# Narrows make dist, as in PLATFORMS=linux_amd64,darwin_arm64.
PLATFORMS =

export PATH := $(PATH):$(CURDIR)/bin/tools
export HOLDFAST_PROVIDER_DIR ?= $(CURDIR)/bin

# Static, and the same bytes from any folder. All else uses these settings too, so that
# each package is compiled once. Only the race detector cannot: it needs cgo.
STATIC := CGO_ENABLED=0 GOFLAGS='$(sort $(shell go env GOFLAGS) -trimpath -buildvcs=false)'
GO_TEST := $(if $(filter -race,$(TESTFLAGS)),,$(STATIC)) go test -count=1

# A private libvirt host needs root. Only finished programs get it, not the compiler.
ifneq ($(shell id -u),0)
AS_ROOT := sudo --preserve-env=CI,HOLDFAST_CUTS,HOLDFAST_PROVIDER_DIR env "PATH=$(PATH)"
endif

.PHONY: bench build check-docs demo dist docs install lint reference setup test test-all

build:
	$(STATIC) go build -ldflags='-s -w' -o bin/ ./cmd/...

install: build
	@scripts/install

dist:
	@scripts/install-tool goreleaser
	scripts/dist dist $(PLATFORMS)

setup:
	@scripts/setup test

demo: build
	@scripts/setup demo
	$(STATIC) go build -o bin/demo ./internal/demo
	@$(AS_ROOT) bin/demo examples/demo/main.tf

bench: build
	@scripts/setup demo
	$(STATIC) go build -o bin/bench ./internal/bench
	@$(AS_ROOT) bin/bench $(BENCHFLAGS)

test: setup build
	@for tool in tofu terraform goreleaser; do \
		command -v $$tool >/dev/null || echo "$$tool is not on PATH, so the tests that need it are skipped."; \
	done
	$(GO_TEST) $(TESTFLAGS) ./scripts
	@if command -v goreleaser >/dev/null; then scripts/dist "$$HOLDFAST_PROVIDER_DIR/dist" "$$(go env GOOS)_$$(go env GOARCH)"; fi
	$(GO_TEST) -timeout=90m -parallel=3 -exec '$(AS_ROOT)' $(TESTFLAGS) $$(go list ./... | grep -v '/scripts$$')

test-all: override TESTFLAGS += -tags=thorough
test-all: test

lint:
	@scripts/install-tool golangci-lint
	$(STATIC) go vet ./...
	$(STATIC) golangci-lint run ./...

docs: reference
	rm -rf docs/reference
	cp -R bin/reference docs/reference

check-docs: reference
	@diff -ru docs/reference bin/reference || { echo "docs/reference is stale. Run make docs." >&2; exit 1; }

reference: build
	@command -v terraform >/dev/null || scripts/install-tool tofu
	@scripts/install-tool tfplugindocs
	rm -rf bin/reference
	scripts/schemas | $(STATIC) go run ./internal/refdocs bin/reference
