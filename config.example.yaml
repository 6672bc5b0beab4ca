# The block for Hermes's config.yaml (usually ~/.hermes/config.yaml). Only `enabled` is needed.
# Every setting is shown at its default. One that is set here overrides ~/.delegate-verify/config.yaml.
plugins:
  enabled:
    - delegate-verify
  entries:
    delegate-verify:
      settings:
        # `observe` records verdicts, and changes nothing that any model sees.
        mode: enforce
        # The contract that every delegation starts from, such as {boundaries: {deny: [prod/**]}}.
        contract: {}
        # Commands that checks may run, such as ["pytest *", "npm test"].
        # Approving a test runner approves running the code that a subagent wrote.
        allow_commands: []
        # Where `http` checks may send requests, as host or host:port.
        allow_hosts: []
        # A finding's code to "warn" or "off".
        checks: {}
        # How often a subagent that fails its checks is sent back.
        repair_attempts: 1
        # For each approved command. Hermes itself allows at most 600.
        command_timeout_seconds: 120
        # How long the ledger keeps a delegation. 0 keeps everything.
        retention_days: 90
        # An OTLP/HTTP collector that is sent each verdict as a span. Needs the `otel` extra.
        otlp_endpoint: null
