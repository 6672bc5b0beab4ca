// What a cron run that delivers nothing sends to its chat.
import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { noteJobChange, openCronRun } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/cron.js";
import { addChild } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/registry.js";
import { state } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/state.js";
import { fallbackVerdict } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/verdicts.js";
import { startPlugin, stopPlugin } from "./prelude.js";

const RECEIPT = "delegate-verify: confirmed: sent 1 mail [dv_1]";
let sentTexts;

beforeEach(async () => {
  startPlugin();
  sentTexts = [];
  const answers = { begin_run: true, notice: RECEIPT };
  state().python.call = async (method) => answers[method];
  state().scopes = ["cron"];
  state().modules.outbound = {
    async sendDurableMessageBatch({ payloads }) {
      sentTexts.push(payloads[0].text);
      return { status: "sent" };
    },
  };
  await noteJobChange({ action: "started", jobId: "job", job: { payload: { message: "Mail Al." } } }, {});
  await openCronRun("", { sessionKey: "cron", jobId: "job", channel: "telegram", chatId: "7" });
});
afterEach(stopPlugin);

function finishJob() {
  return noteJobChange({ action: "finished", jobId: "job" }, {});
}

test("a receipt does not break the silence", async () => {
  await finishJob();
  assert.deepEqual(sentTexts, []);
});

test("a child that got the fallback verdict does, though the core knows nothing of it", async () => {
  const child = addChild({ parent: "cron", params: {}, enforced: true });
  child.verdict = fallbackVerdict(child, new Error("Python was down"));
  await finishJob();
  assert.deepEqual(sentTexts, [`The automation "Mail Al." fell short.\n${child.verdict.line}\n${RECEIPT}`]);
});
