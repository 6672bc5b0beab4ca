# The JavaScript tools. Put $(NODE_BIN) first on PATH to run `openclaw` on the Node that it needs.
NODE_BIN := $(CURDIR)/openclaw_adapter/node_modules/.bin
NODE_STAMP := openclaw_adapter/node_modules/.installed

.PHONY: node-tools lint-js test-js openclaw-package

DIST ?= dist

# For `openclaw plugins install`. It is laid out as `npm pack` would, and needs neither npm nor Python.
openclaw-package:
	rm -rf "$(DIST)/package"
	mkdir -p "$(DIST)/package"
	cp -R openclaw_adapter/delegate_verify_openclaw/plugin/* shared_verify/delegate_verify/skills LICENSE "$(DIST)/package"
	COPYFILE_DISABLE=1 tar -czf "$(DIST)/delegate-verify.tgz" -C "$(DIST)" package
	rm -rf "$(DIST)/package"

node-tools: $(NODE_STAMP)

# OpenClaw's install script refuses an older Node, so npm itself has to run on the new one.
$(NODE_STAMP): openclaw_adapter/package.json
	cd openclaw_adapter && npm exec --yes --package='node@^24.16' -- npm install --no-package-lock --no-audit --no-fund
	touch $@

lint-js: node-tools
	PATH="$(NODE_BIN):$$PATH" eslint --config openclaw_adapter/eslint.config.js --max-warnings 0 openclaw_adapter tests/openclaw
	cd openclaw_adapter && PATH="$(NODE_BIN):$$PATH" tsc

# The plugin's unit tests. They start the Python that is beside the `delegate-verify` command.
test-js: $(VENV)/.ready node-tools
	PATH="$(NODE_BIN):$(BIN):$$PATH" node --test --test-concurrency 2 --test-timeout 120000 "tests/openclaw/plugin/*.test.js"

test: test-js
