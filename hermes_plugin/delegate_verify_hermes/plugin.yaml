manifest_version: 1
name: delegate-verify
version: 0.2.0
description: Checks what a subagent reports against what it really did.
license: MIT
requires_hermes: ">=0.18.2"
kind: standalone
optional_env:
  - name: DELEGATE_VERIFY_JUDGE_KEY
    description: The key for the endpoint in the judge_url setting.
    password: true
provides_hooks:
  - api_request_error
  - on_session_end
  - post_api_request
  - post_tool_call
  - pre_gateway_dispatch
  - pre_llm_call
  - pre_tool_call
  - pre_verify
  - subagent_start
  - subagent_stop
  - transform_llm_output
  - transform_tool_result
provides_middleware:
  - llm_execution
  - llm_request
  - tool_execution
