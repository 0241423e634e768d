# Each target does its own set-up. It needs only Go and make.

BUF  := .tools/bin/buf
LINT := .tools/bin/golangci-lint

VERSION   ?= $(shell git describe --tags --match 'v[0-9]*' --always --dirty 2>/dev/null || echo dev)
LDFLAGS    = -X github.com/simpoll/simpoll/libs/daemon.Version=$(VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# Property tests repeat from run to run. `make test RAPID_SEED=0` draws new cases.
export RAPID_SEED ?= 1
export RAPID_NOFAILFILE := true

# The linter caches findings by content but with absolute paths. Shared with another
# checkout, it would look there for the "generated" and "nolint" marks that excuse them.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: help build install dist servers deploy-tools generate check-generated check-breaking lint format test demo bench soak

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include console/console.mk

build: console bin/nsqd bin/nsqlookupd ## Build the CLI, the three services and NSQ into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

install: console ## Install the CLI and the three services into GOBIN, by default ~/go/bin
	go install -ldflags '$(LDFLAGS)' ./cmd/...

dist: console ## Write a release's archives and checksums to dist/
	scripts/dist '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)

demo: servers build ## Poll a simulated fleet, with its data in .demo/
	bin/simpoll dev --demo --data-dir .demo

# The end-to-end tests measure rates, so they run one package at a time, on
# programs built without the race detector. The cache cannot see those programs change.
# Vetting is left to lint: here it would analyse every dependency again.
test: servers deploy-tools build ## Run the unit tests, then the end-to-end tests
	go test -vet off -race ./...
	go test -C test -vet off -p 1 -parallel 4 -count 1 -timeout 30m ./...
	$(MAKE) --no-print-directory console-test

soak: servers build ## Run the long fault-injection test
	go test ./test/robustness -run TestSoak -soak -timeout 0 -v

bench: servers build ## Run the benchmark; pass flags in ARGS
	go run ./bench $(ARGS)

lint: $(LINT) $(BUF) api/imports console-lint ## Check the Go code, the protos and the console
	$(LINT) run $$(go list -m -f '{{.Dir}}/...')
	go vet work
	$(BUF) lint
	$(BUF) format --diff --exit-code api/proto

format: $(LINT) $(BUF) ## Format the Go code and the protos
	$(LINT) fmt
	$(BUF) format --write api/proto

generate: $(BUF) api/imports ## Generate api/gen from the protos; then run console-generate
	$(BUF) generate
	go run ./tools/openapi

check-generated: ## Fail if api/gen was stale
	@before=$$(mktemp -d) && trap 'rm -rf "$$before"' EXIT && cp -R api/gen "$$before" && \
	$(MAKE) --no-print-directory generate && \
	{ diff -rq "$$before/gen" api/gen || { echo 'api/gen was stale: commit it as it is now' >&2; exit 1; }; }

check-breaking: $(BUF) api/imports ## Fail if the protos break the latest release
	scripts/check-breaking $(BUF)

deploy-tools: $(BUF) ## Find or install the tools that test/deploy runs
	@scripts/install-deploy-tools .tools/bin

servers: ## Find or install Redis and PostgreSQL
	@scripts/install-servers

api/imports: tools/protoimports/main.go go.mod tools/go.mod
	go run ./tools/protoimports $@
	@touch $@

# This module is outside go.work, so that its versions do not lift the product's.
bin/nsqd bin/nsqlookupd: tools/nsq/go.mod
	GOWORK=off go build -C tools/nsq -o ../../$@ github.com/nsqio/nsq/apps/$(@F)
	@touch $@

$(BUF): Makefile
	scripts/install-go-tool $(@D) github.com/bufbuild/buf/cmd/buf 1.66.0
	@touch $@

$(LINT): Makefile
	scripts/install-go-tool $(@D) github.com/golangci/golangci-lint/v2/cmd/golangci-lint 2.12.2
	@touch $@
