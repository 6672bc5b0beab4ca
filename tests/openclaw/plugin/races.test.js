// Orders of events that a gateway gives only on a busy machine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { afterEach, beforeEach, test } from "node:test";
import { setImmediate as nextTick } from "node:timers/promises";
import { recordCall, screenCall } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/calls.js";
import { startTurn } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/child.js";
import {
  ensureVerdict,
  finalizeChild,
  noteAttemptEnd,
  noteRunEnd,
  noteStop,
} from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/ending.js";
import { envelopesForPrompt } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/parent.js";
import { rewriteQuotes } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/quotes.js";
import { matchSpawn } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/spawn.js";
import {
  acceptSpawn,
  callSpawn,
  envelopeOf,
  host,
  resultBlock,
  spawnChild,
  startPlugin,
  stopPlugin,
} from "./prelude.js";

const RUN = { sessionKey: "child", runId: "child" };
const TIMED_OUT = /ran out of time/;

beforeEach(startPlugin);
afterEach(stopPlugin);

/** Wakes the parent for the child's result, and returns the one envelope that is added to its prompt. */
async function wakeParent() {
  const inputProvenance = { kind: "inter_session", sourceSessionKey: "child", sourceTool: "subagent_settle" };
  const run = { sessionKey: "parent child", runId: "announce:child", inputProvenance };
  const { prependContext = "" } = await envelopesForPrompt("(no output)", run, []);
  const envelopes = prependContext.split("\n").filter((line) => line.startsWith("{"));
  assert.equal(envelopes.length, 1);
  return JSON.parse(envelopes[0]);
}

test("a child that starts before its spawn has returned is matched to its own spawn", async () => {
  const tasks = { a: "Fix A.", b: "Fix B.", c: "Same.", d: "Same." };
  await Promise.all(Object.entries(tasks).map(([id, task]) => callSpawn(id, task)));
  const promptFor = (task) => `[Subagent Task]\n\n${task}\n\nBegin.`;
  const prompts = { b: promptFor("Fix B."), d: promptFor("Same."), user: "Fix A." };
  const matches = Object.entries(prompts).map(([session, prompt]) => matchSpawn(session, prompt));
  acceptSpawn("d");
  const parents = (await Promise.all(matches)).map((child) => child?.parent);
  assert.deepEqual(parents, ["parent b", "parent d", undefined]);
});

test("a verdict waits for a result that comes after the answer", async () => {
  const child = await spawnChild("child");
  const [late, lost] = ["late", "lost"].map((name) => ({ toolName: name, toolCallId: name, params: {} }));
  await Promise.all([screenCall(child, late), screenCall(child, lost)]);
  Object.assign(child.turn, { runId: "child", report: "Oak." });
  const judging = ensureVerdict(child);
  await nextTick();
  recordCall(child, { ...late, result: "Done." });
  await judging;
  const { events } = JSON.parse(execFileSync("delegate-verify", ["show", child.verdict.id, "--json"]));
  const outcomes = events.map(({ tool, ok }) => [tool, ok ?? "unknown"]);
  assert.deepEqual(outcomes, [
    ["late", true],
    ["lost", "unknown"],
  ]);
});

test("a run that times out only during the checks is not held against the child", async () => {
  const [answered, unanswered] = [await spawnChild("answered"), await spawnChild("unanswered")];
  for (const child of [answered, unanswered]) Object.assign(child.turn, { runId: child.session, report: "Oak." });
  await finalizeChild(answered, { lastAssistantMessage: "Oak." }, {}, true);
  for (const { session } of [answered, unanswered]) await noteRunEnd(session, { runId: session, outcome: "timeout" });
  assert.equal(envelopeOf(answered).status, "success");
  assert.match(envelopeOf(unanswered).errors[0], TIMED_OUT);
});

test("a child that starts after its time ran out keeps that verdict", async () => {
  const child = await spawnChild("child");
  await noteRunEnd("child", { runId: "child", outcome: "timeout" });
  await startTurn(child, RUN, []);
  assert.match((await wakeParent()).errors[0], TIMED_OUT);
});

for (const hasStarted of [false, true]) {
  test(`a timeout that is announced before any hook tells of it is a timeout (started: ${hasStarted})`, async () => {
    const child = await spawnChild("child");
    if (hasStarted) await startTurn(child, RUN, []);
    const statuses = ["running", "running", "timeout"];
    host.runtime.agent.session.getSessionEntry = () => ({ status: statuses.shift() ?? "timeout" });
    assert.match((await wakeParent()).errors[0], TIMED_OUT);
  });
}

test("an orchestrator that is woken again before its parent has an envelope, and keeps its report", async () => {
  const child = await spawnChild("child");
  await startTurn(child, RUN, []);
  await finalizeChild(child, { lastAssistantMessage: "Oak." }, RUN, false);
  await noteAttemptEnd({ messages: [], success: true }, RUN);
  await startTurn(child, { ...RUN, runId: "next", inputProvenance: { sourceTool: "subagent_announce" } }, []);
  assert.equal((await wakeParent()).result.summary, "Oak.");
  await finalizeChild(child, { lastAssistantMessage: "NO_REPLY" }, RUN, false);
  assert.equal((await wakeParent()).result.summary, "Oak.");
});

test("a report that cannot be read is unverified, and is left for the parent to read", async () => {
  await spawnChild("child");
  const envelope = await wakeParent();
  assert.equal(envelope.status, "partial");
  assert.match(envelope.errors[0], /read the report/);
  assert.equal(rewriteQuotes(resultBlock("child", "Oak.")), resultBlock("child", "Oak."));
});

test("a follow-up that timed out is not given the verdict before it", async () => {
  const child = await spawnChild("child");
  await startTurn(child, RUN, []);
  await finalizeChild(child, { lastAssistantMessage: "Oak." }, RUN, false);
  await startTurn(child, { ...RUN, runId: "next", inputProvenance: { sourceSessionKey: "parent child" } }, []);
  host.runtime.agent.session.getSessionEntry = () => ({ status: "timeout" });
  assert.match((await wakeParent()).errors[0], TIMED_OUT);
});

test("a session that cannot be read costs the parent no envelope", async () => {
  const child = await spawnChild("child");
  await startTurn(child, RUN, []);
  await noteAttemptEnd({ messages: [], success: false, error: "The quota is used up." }, RUN);
  host.runtime.agent.session.getSessionEntryAsync = () => Promise.reject(new Error("busy"));
  assert.match((await wakeParent()).errors[0], /The quota is used up\./);
});

test("a child that a person stops before it has started has its verdict at once", async () => {
  const child = await spawnChild("child");
  await noteStop("child");
  assert.equal(envelopeOf(child).status, "failure");
  assert.notEqual(envelopeOf(child).next.action, "respawn");
});
