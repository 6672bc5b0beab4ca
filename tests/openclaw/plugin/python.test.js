// Finding the Python process, and what happens when it fails.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { setImmediate as nextTick } from "node:timers/promises";
import { ensureVerdict } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/ending.js";
import { UNKNOWN_CHILD } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/errors.js";
import template from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/fallback-template.js";
import { takeAllLines } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/lines.js";
import { continueRunIfNeeded } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/queued.js";
import { childAt } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/registry.js";
import { state } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/state.js";
import { envelopeOf, finishedChild, host, spawnChild, startPlugin, stopPlugin } from "./prelude.js";

beforeEach(startPlugin);
afterEach(stopPlugin);

let latestProcess;
subscribe("child_process", (started) => (latestProcess = started.process));

test("both processes forget old children", async () => {
  const first = await finishedChild("first", "Oak.");
  for (let number = 0; number < 250; number++) await finishedChild(`child ${number}`, "Oak.");
  const { children, childrenBySession, parents, spawning, python } = state();
  assert.deepEqual([children.size, childrenBySession.size, parents.size, spawning.size], [200, 200, 200, 0]);
  await assert.rejects(python.call("self_check", { child: first.handle }), { code: UNKNOWN_CHILD });
  await assert.doesNotReject(python.call("self_check", { child: childAt("child 249").handle }));
});

test("with no Python the spawn goes on, and the report arrives in the core's fallback envelope", async () => {
  state().python.configure({ python: "/no/such/python" });
  const report = 'Oak, "{reason}" and $&.';
  const envelope = envelopeOf(await finishedChild("a", report));
  const { id, errors } = envelope;
  const result = { ...template.envelope.result, summary: report };
  assert.deepEqual(envelope, { ...template.envelope, id, errors, result });
  assert.equal(envelope.status, "partial");
  assert.match(errors[0], /\/no\/such\/python/);
  assert.match(errors[0], /openclaw config set plugins\.entries\.delegate-verify\.config\.python/);
  assert.match(await takeAllLines("parent a"), new RegExp(`^delegate-verify: .*/no/such/python.* \\[${id}\\]$`));
  assert.equal(await takeAllLines("parent a"), undefined);
});

test("Python is the one in the config, or else the one beside the command", async (context) => {
  const { PATH } = process.env;
  context.after(() => (process.env.PATH = PATH));
  const command = PATH.split(delimiter).map((folder) => join(folder, "delegate-verify")).find(existsSync);
  process.env.PATH = join(host.folder, "bin");
  mkdirSync(process.env.PATH);
  symlinkSync(command, join(process.env.PATH, "delegate-verify"));
  const { python } = state();
  python.configure({ python: "/no/such/python" });
  await assert.rejects(python.call("ping", {}), /\/no\/such\/python/);
  python.configure({});
  assert.equal(await python.call("ping", {}), "pong");
});

test("a hung Python process is replaced, and the result is unverified", async (context) => {
  context.mock.timers.enable({ apis: ["setInterval"] });
  const child = await spawnChild("a");
  latestProcess.kill("SIGSTOP");
  Object.assign(child.turn, { runId: "a", report: "Oak." });
  const judging = ensureVerdict(child);
  await nextTick();
  context.mock.timers.tick(22_000);
  await judging;
  assert.deepEqual(host.warnings, ["delegate-verify: the Python process stopped answering"]);
  const { status, result, errors } = envelopeOf(child);
  assert.deepEqual([status, result.summary], ["partial", "Oak."]);
  assert.match(errors[0], /restarted/);
});

test("running out of file descriptors does not end the gateway", () => {
  const script = join(import.meta.dirname, "no-descriptors.js");
  const env = { ...process.env, TMPDIR: host.folder };
  const output = execFileSync("sh", ["-c", 'ulimit -n 256 && exec "$0" "$1"', process.execPath, script], { env });
  assert.match(JSON.parse(output).errors[0], /EMFILE/);
});

test("a quick review that comes late costs the child no attempt", async () => {
  const child = await spawnChild("a", "Create a.md.");
  const queued = [];
  state().modules.harness = { queueAgentHarnessMessage: (_, text) => queued.push(text) > 0 };
  Object.assign(child, { lastRunWithSideEffect: "r", modelCall: { runId: "r", sessionId: "s" } });
  latestProcess.kill("SIGSTOP");
  continueRunIfNeeded({ role: "assistant", stopReason: "stop", content: "I created a.md." }, "a");
  latestProcess.kill("SIGCONT");
  const findings = await state().python.call("review", { child: child.handle, report: "", complete: true });
  assert.deepEqual(queued, []);
  assert.match(findings, /checked your work/);
});
