# The operator console. The root Makefile includes this file.

CONSOLE_NPM := node=$$(scripts/install-node) && cd console && PATH="$$node:$$PATH" npm
# An empty module keeps Go's ./... out of node_modules, and marks the install as done.
CONSOLE_PACKAGES := console/node_modules/go.mod
# The directories are listed too, so that deleting a file rebuilds.
CONSOLE_SOURCES := $(shell find console/src) console/index.html console/vite.config.js

.PHONY: console console-lint console-test console-generate console-check-generated

console: console/static/app/index.html ## Build the console, which control embeds

console-lint: console-check-generated ## Check the console's types, code and layout
	$(CONSOLE_NPM) run --silent lint

console-test: servers build ## Run the console's browser tests
	CHROMIUM=$$(scripts/install-chromium) && export CHROMIUM && $(CONSOLE_NPM) test

console-generate: $(CONSOLE_PACKAGES) ## Generate the console's API types from api/gen
	$(CONSOLE_NPM) run --silent generate

console-check-generated: $(CONSOLE_PACKAGES)
	$(CONSOLE_NPM) run --silent check-generated || { echo 'run make console-generate' >&2; exit 1; }

console/static/app/index.html: $(CONSOLE_PACKAGES) $(CONSOLE_SOURCES)
	$(CONSOLE_NPM) run --silent build -- --logLevel warn

$(CONSOLE_PACKAGES): console/package.json console/package-lock.json
	$(CONSOLE_NPM) ci --ignore-scripts --no-audit --no-fund --loglevel error
	echo 'module node_modules' > $@
