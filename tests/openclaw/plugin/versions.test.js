// The hooks and results of later versions of OpenClaw, in the shapes that their source gives.
import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { rewriteRequests } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/requests.js";
import { withEnvelopes } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/results.js";
import { state } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/state.js";
import { childTasksOf, missingPermission } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/versions.js";
import { host, spawnChild, startPlugin, stopPlugin } from "./prelude.js";

beforeEach(startPlugin);
afterEach(stopPlugin);

/** Returns the `before_model_request` hook that the plugin registers for this way of rewriting text. */
function requestHookFor(rewrite) {
  const hooks = {};
  rewriteRequests({ registrationMode: "full", on: (name, hook) => (hooks[name] = hook) }, rewrite);
  return hooks.before_model_request;
}

test("a request is rewritten in each provider's shape, but not its tools or what the model wrote", () => {
  const hook = requestHookFor((text) => text.replaceAll("bare", "held"));
  const tools = [{ name: "bare", description: "bare" }];
  const image = new Uint8Array([1]);
  const payloadsWith = (text) => [
    {
      model: "bare",
      tools,
      messages: [
        { role: "user", content: [{ type: "text", text }] },
        { role: "assistant", content: [{ type: "thinking", thinking: "bare" }] },
      ],
    },
    {
      input: [
        { type: "reasoning", summary: "bare" },
        { type: "function_call_output", output: text },
      ],
    },
    { contents: [{ role: "user", parts: [{ text }] }], config: { tools } },
    { prompt: text, image },
  ];
  const originals = payloadsWith("bare");
  const rewritten = originals.map((payload) => hook({ payload }).payload);
  assert.deepEqual(rewritten, payloadsWith("held"));
  assert.equal(rewritten[3].image, image);
  assert.deepEqual(originals, payloadsWith("bare"));
  assert.deepEqual(tools, [{ name: "bare", description: "bare" }]);
  assert.equal(hook({ payload: { tools } }), undefined);
});

test("the request hook never throws, even if the log does", () => {
  const fail = () => {
    throw new Error("broken");
  };
  state().api.logger.warn = fail;
  const endless = { messages: [] };
  endless.messages.push(endless);
  const hook = requestHookFor(fail);
  for (const event of [undefined, {}, { payload: null }, { payload: endless }, { payload: { prompt: "Hi." } }]) {
    assert.equal(hook(event), undefined);
  }
});

test("the permission to change prompts is known under both names", () => {
  const missingUnder = (denial) => {
    const hooks = { allowConversationAccess: true, ...denial };
    return missingPermission({ config: { plugins: { entries: { id: { hooks } } } } }, "id");
  };
  assert.equal(missingUnder({}), undefined);
  assert.equal(missingUnder({ allowPromptInjection: false }), "allowPromptInjection");
  assert.equal(missingUnder({ allowPromptModification: false }), "allowPromptModification");
});

test("a run that the subagents tool waited for gets its envelope", async () => {
  const child = await spawnChild("a");
  child.turn.runId = "a";
  const summaryShownFor = async (row) => {
    const details = { status: "ok", action: "wait", runs: [{ runId: "a", sessionKey: "a", ...row }] };
    const event = { toolName: "subagents", args: {}, result: { content: [], details } };
    const result = await withEnvelopes(event, { sessionKey: "parent a", runId: "turn" });
    return result?.details.runs[0].progressSummary;
  };
  assert.equal(await summaryShownFor({ status: "running" }), undefined);
  const envelope = JSON.parse(await summaryShownFor({ status: "terminal", outcome: { status: "timeout" } }));
  assert.match(envelope.errors[0], /ran out of time/);
});

test("a task that is no child is not taken for the session that it names", async () => {
  const worker = { id: "worker", runtime: "subagent" };
  const tasks = [{ id: "image", runtime: "cli", childSessionKey: "a" }, worker];
  host.runtime.tasks = { async: { runs: { bindSession: () => ({ list: async () => tasks }) } } };
  assert.deepEqual(await childTasksOf("a"), [worker]);
});
