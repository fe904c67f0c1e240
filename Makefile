# `make demo` shows what kafkaops does, and `make test` proves it.

VERSION ?= $(shell git describe --tags --dirty 2>/dev/null)
COMMIT ?= $(shell git rev-parse --short HEAD 2>/dev/null)
LDFLAGS := -s -w -X kafkaops/internal/cli.version=$(VERSION) -X kafkaops/internal/cli.commit=$(COMMIT)
# The tag leaves out a Markdown library that urfave would load at every start.
GO_BUILD := CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs

# The race detector needs cgo, and cgo needs a C compiler.
RACE = $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC | cut -d' ' -f1)" >/dev/null && echo -race)
# Property tests draw the same cases on every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1
UNIT_PACKAGES = $(filter-out %/internal/dev/e2e %/internal/dev/ship,$(shell go list ./...))
# The binaries are built inside the test, where go's result cache cannot see them change.
E2E = go test -count=1 -v $(if $(RUN),-run '$(RUN)')
GOLANGCI_LINT ?= $(or $(shell command -v golangci-lint),$(shell go env GOPATH)/bin/golangci-lint)

FUZZTIME ?= 10s

PREFIX ?= /usr/local
INSTALL = sh internal/dev/ship/install.sh

# need,COMMAND,WHAT TO INSTALL
need = @command -v $(1) >/dev/null || { echo "$(1) is missing: install $(2)" >&2; exit 1; }

.NOTPARALLEL:
.PHONY: build install uninstall dist generate demo demo-replace demo-upgrade demo-migrate lab test-unit test-ship test-e2e test-browser test-faults test test-all fuzz bench lint clean help need-go need-lab

build: need-go ## put the commands in bin/
	$(GO_BUILD) -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

# sudo's PATH often lacks go, and `make && sudo make install` has built already.
install: $(if $(shell command -v go),build) ## install under PREFIX; YELP_LINK=1 adds kafka-rolling-restart
	$(INSTALL) install bin '$(DESTDIR)$(PREFIX)' $(if $(YELP_LINK),yelp)

uninstall: ## remove what install put under PREFIX
	$(INSTALL) uninstall bin '$(DESTDIR)$(PREFIX)'

dist: need-go ## put tarballs, packages and checksums in dist/; PLATFORMS=linux/amd64 chooses some
	VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' sh internal/dev/ship/dist.sh $(PLATFORMS)

generate: need-go ## rewrite the completions, the man pages, the golden files and the output in the manual
	KAFKAOPS_GENERATE=1 go test -count=1 -run 'TestManual/generated' ./cmd/...
	KAFKAOPS_GENERATE=1 go test -count=1 -run TestGolden ./internal/dev/faultsim
	KAFKAOPS_GENERATE=1 go test -count=1 -run TestConsoleBlocks ./internal/dev/manual

# These run the binary itself, because `go run` would not pass on a signal or a status.
demo: need-lab build bin/dev/lab ## check a real cluster, and roll it under kafka-verify
	@bin/dev/lab demo -bin bin

demo-replace: need-lab build bin/dev/lab ## replace a slow broker of a real cluster under kafka-verify
	@bin/dev/lab demo-replace -bin bin

demo-upgrade: need-lab build bin/dev/lab ## take a real cluster from 2.5.1 to 2.8.2 under kafka-verify
	@bin/dev/lab demo-upgrade -bin bin

demo-migrate: need-lab build bin/dev/lab ## take a real cluster from ZooKeeper to KRaft under kafka-verify
	@bin/dev/lab demo-migrate -bin bin

lab: need-lab build bin/dev/lab ## keep a cluster up; ARGS='-version 2.8.2' chooses another
	@bin/dev/lab up $(ARGS)

test-unit: need-go ## the tests that need no broker
	@echo go test $(RACE) "(all but internal/dev/e2e and internal/dev/ship)"
	@go test $(RACE) $(UNIT_PACKAGES)

test-e2e: need-lab ## the tests on real brokers; RUN=TestZooKeeper/roll chooses some
	$(E2E) -timeout 40m ./internal/dev/e2e

test-ship: need-go ## make install, kubectl, man and the shells' completion
	go test -count=1 ./internal/dev/ship

test-browser: need-go ## kafka-verify's report, in Chromium
	go test -tags browser ./internal/verify/report

test-faults: need-go ## 10,000 seeds of the fault simulation, and the gate without each of its rules
	go test -count=1 -timeout 30m -tags slow ./internal/dev/faultsim -seeds 10000

test: need-lab test-unit test-ship test-e2e ## the unit tests and those on real brokers

test-all: need-lab test-unit test-ship test-browser test-faults ## those, the browser's, and the slow scenarios
	go test -count=1 -tags slow ./internal/kafka/auth ./internal/host/sshclient ./internal/release ./internal/host/install
	$(E2E) -timeout 0 -tags slow ./internal/dev/e2e

# go test fuzzes one target at a time, and left to itself would spend that time shrinking inputs.
fuzz: need-go ## fuzz each parser; FUZZTIME=1m goes on for longer
	@grep -ro '^func Fuzz[A-Za-z]*' --include='*_test.go' cmd internal | sort | while IFS=': ' read -r file _ name; do \
		echo "$$name in $${file%/*}"; \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x "./$${file%/*}" || exit; \
	done

bench: need-lab build bin/dev/bench ## race Kafka's own tools; ONLY=health chooses a group
	@bin/dev/bench -bin bin $(ONLY)

lint: need-go ## gofmt, go vet and golangci-lint
	$(call need,$(GOLANGCI_LINT),it with: go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0)
	@files=$$(gofmt -l cmd internal) && [ -z "$$files" ] || { echo "gofmt would change:" $$files >&2; exit 1; }
	go vet ./...
	go vet -tags slow,browser ./...
	$(GOLANGCI_LINT) run

clean: ## remove what was built
	rm -rf bin dist

help: ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "make %-12s %s\n", $$1, $$2}'

bin/dev/lab: need-go
	@$(GO_BUILD) -o $@ ./internal/dev/lab/cmd/lab

bin/dev/bench: need-go
	@$(GO_BUILD) -ldflags '-s -w' -o bin/dev/ ./internal/dev/bench/...

need-go:
	$(call need,go,Go 1.26 or later from https://go.dev/dl)

need-lab: need-go
	$(call need,$(if $(JAVA_HOME),$(JAVA_HOME)/bin/java,java),Java 17 or later (apt install default-jdk-headless; brew install openjdk))
	$(call need,mvn,Maven to fetch Kafka (apt install maven; brew install maven))
