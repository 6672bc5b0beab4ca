"""The hooks and results of later versions of OpenClaw, in the shapes that their source gives."""

import pytest

pytestmark = pytest.mark.openclaw

LATER = """
const { rewriteRequests, missingPermission } = await import("./versions.js");
function requestHookFor(rewriteText) {
  const hooks = {};
  rewriteRequests({ registrationMode: "full", on: (name, hook) => (hooks[name] = hook) }, rewriteText);
  return hooks.before_model_request;
}
"""


@pytest.fixture
def node_later(node):
    return lambda script: node(LATER + script)


def test_a_request_is_rewritten_in_each_providers_shape_but_not_its_tools_or_what_the_model_wrote(node_later):
    rewritten, originals_kept, untouched = node_later("""
        const hook = requestHookFor((text) => text.replaceAll("bare", "held"));
        const tools = [{ name: "bare", description: "bare" }];
        const payloads = [
          { model: "bare", tools, messages: [{ role: "user", content: [{ type: "text", text: "bare" }] },
            { role: "assistant", content: [{ type: "thinking", thinking: "bare" }] }] },
          { input: [{ type: "reasoning", summary: "bare" }, { type: "function_call_output", output: "bare" }] },
          { contents: [{ role: "user", parts: [{ text: "bare" }] }], config: { tools } },
          { prompt: "bare", image: new Uint8Array([1]) },
        ];
        const before = JSON.stringify(payloads);
        const rewritten = payloads.map((payload) => hook({ payload }).payload);
        const isImageKept = rewritten[3].image === payloads[3].image;
        say([rewritten, isImageKept && before === JSON.stringify(payloads), hook({ payload: { tools } }) ?? null]);
    """)
    chat, responses, gemini, cli = rewritten
    tools = [{"name": "bare", "description": "bare"}]
    assert (chat["model"], chat["tools"], gemini["config"]["tools"]) == ("bare", tools, tools)
    assert chat["messages"][0]["content"][0]["text"] == gemini["contents"][0]["parts"][0]["text"] == "held"
    assert responses["input"][1]["output"] == cli["prompt"] == "held"
    assert chat["messages"][1]["content"][0]["thinking"] == responses["input"][0]["summary"] == "bare"
    assert (originals_kept, untouched) == (True, None)


def test_the_request_hook_never_throws_even_if_the_log_does(node_later):
    assert (
        node_later("""
        const fail = () => { throw new Error("broken"); };
        const endless = { messages: [] };
        endless.messages.push(endless);
        const events = [undefined, {}, { payload: null }, { payload: endless }, { payload: { prompt: "Hi." } }];
        state().api.logger.warn = fail;
        say(events.map(requestHookFor(fail)).map((result) => result ?? null));
    """)
        == [None] * 5
    )


def test_the_permission_to_change_prompts_is_known_under_both_names(node_later):
    assert node_later("""
        const under = (hooks) => missingPermission({ config: { plugins: { entries: { id: { hooks } } } } }, "id");
        const denials = [{}, { allowPromptInjection: false }, { allowPromptModification: false }];
        say(denials.map((denial) => under({ allowConversationAccess: true, ...denial }) ?? null));
    """) == [None, "allowPromptInjection", "allowPromptModification"]


def test_a_run_that_the_subagents_tool_waited_for_gets_its_envelope(node):
    running, timed_out = node("""
        const { withEnvelopes } = await import("./results.js");
        await spawn("a");
        accept("a");
        childAt("a").turn.runId = "a";
        async function shown(row) {
          const details = { status: "ok", action: "wait", runs: [{ runId: "a", sessionKey: "a", ...row }] };
          const event = { toolName: "subagents", args: {}, result: { content: [], details } };
          const result = await withEnvelopes(event, { sessionKey: "parent a", runId: "turn" });
          return JSON.parse(result?.details.runs[0].progressSummary ?? "null");
        }
        say([await shown({ status: "running" }), await shown({ status: "terminal", outcome: { status: "timeout" } })]);
    """)
    assert running is None
    assert "ran out of time" in timed_out["errors"][0]


def test_a_task_that_is_no_child_is_not_taken_for_the_session_that_it_names(node):
    assert node("""
        const tasks = [{ id: "image", runtime: "cli", childSessionKey: "a" }, { id: "worker", runtime: "subagent" }];
        runtime.tasks = { async: { runs: { bindSession: () => ({ list: async () => tasks }) } } };
        say((await (await import("./versions.js")).tasksOf("a")).map((task) => task.id));
    """) == ["worker"]
