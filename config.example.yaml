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
        # A tool's name or glob to "reads", "acts" or "ignore", where the name does not say what it does.
        tools: {}
        # A model rules on each report, and is sent the task, the report and tool output. "off" asks no model.
        judge: auto
        # That model also drafts a checklist for each task, and reads your messages for standing rules.
        drafting: true
        # Empty for Hermes's own model.
        judge_model: ""
        # An OpenAI-compatible base URL to ask instead, with the key in DELEGATE_VERIFY_JUDGE_KEY.
        judge_url: null
        # For each call of the judge.
        judge_timeout_seconds: 60
        # For all the rounds of one ruling.
        judge_max_tokens: 60000
        # "all" also gives you a receipt for every delegation that went well.
        notices: problems
        # What is verified. "turns" adds every reply of the top-level agent.
        scope: [delegations, goals, cron, kanban]
        # How often a subagent that fails its checks is sent back.
        repair_attempts: 1
        # How often a goal or a kanban card is held open.
        completion_attempts: 3
        # For each approved command. Hermes itself allows at most 600.
        command_timeout_seconds: 120
        # How long the ledger keeps a delegation. 0 keeps everything.
        retention_days: 90
        # How long the copies for `delegate-verify undo` stay. 0 makes none.
        undo_days: 7
        # An OTLP/HTTP collector that is sent each verdict as a span. Needs the `otel` extra.
        otlp_endpoint: null
