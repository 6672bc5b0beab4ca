# The JavaScript tools. Put $(NODE_BIN) first on PATH to run `openclaw` on the Node that it needs.
NODE_BIN := $(CURDIR)/openclaw_adapter/node_modules/.bin
NODE_STAMP := openclaw_adapter/node_modules/.installed

.PHONY: node-tools lint-js

node-tools: $(NODE_STAMP)

# OpenClaw's install script refuses an older Node, so npm itself has to run on the new one.
$(NODE_STAMP): openclaw_adapter/package.json
	cd openclaw_adapter && npm exec --yes --package='node@^24.16' -- npm install --no-package-lock --no-audit --no-fund
	touch $@

lint-js: node-tools
	cd openclaw_adapter && PATH="$(NODE_BIN):$$PATH" eslint --max-warnings 0 .
	cd openclaw_adapter && PATH="$(NODE_BIN):$$PATH" tsc
