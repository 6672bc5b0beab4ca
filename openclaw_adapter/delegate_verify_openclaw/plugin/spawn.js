// From a `sessions_spawn` call to the session that serves it.
import { setTimeout as delay } from "node:timers/promises";
import { hear } from "./hearing.js";
import { placeOf, workspaceOf } from "./host.js";
import { modelOf } from "./models.js";
import { addChild, bind, childAt, forget, seemsEnforcing, state, warn } from "./state.js";
import { addedToolsOf } from "./tools.js";
import { noteFault, tell } from "./verifier.js";
import { BARE_REPORTS_SHOW } from "./versions.js";

const TASK_HEADING = "[Subagent Task]";
const RECEIPT_POLLS = 200;
const RECEIPT_POLL_MS = 50;

/** @typedef {import("./state.js").Child} Child */

/**
 * @param {{params: Record<string, any>, toolCallId?: string}} call
 * @param {{sessionKey?: string, agentId?: string}} caller
 */
export async function beginSpawn({ params, toolCallId }, { sessionKey: parent, agentId }) {
  if (!parent || typeof params.task !== "string") return undefined;
  if (childAt(parent)?.turn.earlierReport !== undefined) {
    return { block: true, blockReason: "delegate-verify: your parent is waiting, so put this right yourself." };
  }
  const cwd = typeof params.cwd === "string" && params.cwd ? params.cwd : workspaceOf(params.agentId || agentId);
  const spawn = { parent, params: { ...params, attachments: undefined }, cwd };
  const child = addChild({ ...spawn, enforced: seemsEnforcing() });
  const opening = { child: child.handle, ...spawn, parent_model: await modelOf(parent) };
  const isHeard = await hear(parent);
  const begun = await state().python.call("begin", { ...opening, is_heard: isHeard }).catch(warn);
  if (begun?.refusal) {
    forget(child);
    return { block: true, blockReason: begun.refusal };
  }
  child.enforced = begun?.enforced ?? child.enforced;
  if (child.enforced) warnOfBareReports();
  child.task = begun?.task ?? params.task;
  state().spawning.set(toolCallId ?? child.handle, child);
  return child.task === params.task ? undefined : { params: { ...params, task: child.task } };
}

/** A spawn follows a request to the model, so by now it is known whether those can be rewritten. */
function warnOfBareReports() {
  if (state().rewritesRequests || state().hasWarnedOfBareReports) return;
  state().hasWarnedOfBareReports = true;
  warn(`${BARE_REPORTS_SHOW} Run \`delegate-verify doctor\`.`);
}

/** @param {{toolCallId?: string, result?: any}} call */
export function noteReceipt({ toolCallId = "", result }) {
  const child = state().spawning.get(toolCallId);
  if (!child) return;
  state().spawning.delete(toolCallId);
  const { status, childSessionKey: session, runId } = result?.details ?? {};
  child.firstRunId = runId;
  if (child.session) return;
  if (status !== "accepted" || !session) return forget(child);
  // If another plugin reworded the task, the child's first prompt was taken for that of an unknown spawn.
  if (childAt(session)) forget(child);
  else bind(child, session);
}

/**
 * Finds the spawn behind a session whose first prompt came before the receipt. The task's text tells, so that
 * nothing has to be added to it, even in observe mode.
 * @param {string} session @param {string} prompt
 */
export async function claim(session, prompt) {
  const task = taskIn(prompt);
  if (task === undefined) return undefined;
  const candidates = () =>
    [...state().spawning.values()].filter((child) => !child.session && task.startsWith(child.task?.trim() ?? ""));
  for (let polls = 0; polls < RECEIPT_POLLS && !childAt(session) && candidates().length > 1; polls++) {
    await delay(RECEIPT_POLL_MS);
  }
  const [child] = candidates();
  if (child && !childAt(session)) bind(child, session);
  return childAt(session);
}

/** @param {string} prompt */
export function taskIn(prompt) {
  const start = prompt.indexOf(`${TASK_HEADING}\n`);
  return start < 0 ? undefined : prompt.slice(start + TASK_HEADING.length).trim();
}

/**
 * Takes the baseline, once. Gives the brief, after up to 10 s of waiting for the draft, which holds up only this child.
 * @param {Child} child @param {string} session @param {string} [model]
 */
export function attach(child, session, model = "") {
  const take = async () =>
    tell(child, "attach", { session, model, place: await placeOf(session, child), tools: addedToolsOf(session) });
  return (child.brief ??= take().catch((error) => {
    noteFault(child, error);
    return "";
  }));
}
