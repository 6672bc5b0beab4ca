// Which models the judge may ask, and what the core is told of a child's usage.
import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { describeModel, noteModel } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/models.js";
import { addChild, bindSession } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/registry.js";
import { state } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/state.js";
import { appendAnswer } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/transcripts.js";
import { reportUsage } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/usage.js";
import { host, startPlugin, stopPlugin } from "./prelude.js";

beforeEach(startPlugin);
afterEach(stopPlugin);

test("a model needs the grant unless it is every possible default", async () => {
  const defaults = { main: { provider: "far", model: "big" }, other: { provider: "ollama", model: "small" } };
  host.runtime.modelConfig = { resolveDefaultModelForAgent: ({ agentId }) => defaults[agentId] };
  noteModel("parent", "far", "big");
  noteModel("child", "ollama", "small");
  const modelsUnder = (config) => {
    const models = { providers: { far: { baseUrl: "https://api.example.com" } } };
    host.runtime.config.current = () => ({ models, ...config });
    return Promise.all(["parent", "child", "unknown"].map(describeModel));
  };
  const askableUnder = async (config) => {
    const askable = (await modelsUnder(config)).filter((model) => !model.how_to_allow);
    return askable.map((model) => model.name);
  };

  const [parent, child, unknown] = await modelsUnder({});
  assert.deepEqual([parent.url, child.url, unknown.url], ["https://api.example.com", "http://localhost", undefined]);
  assert.match(child.how_to_allow, /llm\.allowModelOverride true/);

  const entries = { main: {}, other: {} };
  const withSystemAgent = { agents: { entries, defaults: { systemAgent: { agentId: "other" } } } };
  const withGrant = { plugins: { entries: { "delegate-verify": { llm: { allowModelOverride: true } } } } };
  assert.deepEqual(await askableUnder({}), ["far/big"]);
  assert.deepEqual(await askableUnder({ agents: { entries } }), []);
  assert.deepEqual(await askableUnder(withSystemAgent), ["ollama/small"]);
  assert.deepEqual(await askableUnder(withGrant), ["far/big", "ollama/small"]);
});

test("usage counts cached tokens, has no cost without a price, and leaves out what is not the child's work", () => {
  const noted = [];
  state().python.call = async (_, { tokens, cost }) => noted.push([tokens, cost]);
  const child = addChild({ parent: "parent", params: {}, enforced: true });
  bindSession(child, "child");
  const usage = { input: 1, output: 2, cacheRead: 30, cacheWrite: 400, cost: { total: 0.5 } };
  const answer = { role: "assistant", content: "Oak.", usage };

  reportUsage(answer, "child");
  reportUsage({ ...answer, usage: { ...usage, cost: { total: 0 } } }, "child");
  reportUsage({ ...answer, usage: undefined }, "child");
  reportUsage({ ...answer, model: "delivery-mirror" }, "child");
  reportUsage(answer, "parent");
  child.turn.isAside = true;
  reportUsage(answer, "child");
  assert.deepEqual(noted, [
    [433, 0.5],
    [433, null],
  ]);
});

test("an appended envelope does not repeat the usage of the answer before it", async () => {
  const appended = [];
  state().modules.transcripts = { appendSessionTranscriptMessageByIdentity: ({ message }) => appended.push(message) };
  await appendAnswer({}, "the envelope", { model: "big", usage: { input: 9, totalTokens: 9, cost: { total: 0.5 } } });
  const [{ model, usage }] = appended;
  assert.deepEqual([model, usage.input, usage.totalTokens, usage.cost.total], ["big", 0, 0, 0]);
});
