// From a `sessions_spawn` call to the session that serves it.
import { setTimeout as delay } from "node:timers/promises";
import { syncUserMessages } from "./hearing.js";
import { describeModel } from "./models.js";
import { addChild, bindSession, childAt, forgetChild, isInSecondRun } from "./registry.js";
import { workspaceOf } from "./sessions.js";
import { seemsEnforcing, state, warn } from "./state.js";
import { BARE_REPORTS_SHOW } from "./versions.js";

/** @import { RunContext, ToolCall } from "./types.js" */

const TASK_HEADING = "[Subagent Task]\n";
const NO_SPAWN_IN_SECOND_RUN = "delegate-verify: your parent is waiting, so put this right yourself.";
const RESULT_POLLS = 200;
const RESULT_POLL_MS = 50;

/**
 * Begins a delegation for a `sessions_spawn` call. Returns the hook's answer: a block if the spawn is refused, new
 * arguments if the core has changed the task, and otherwise nothing. If Python is down, the spawn goes ahead.
 * @param {Pick<ToolCall, "params" | "toolCallId">} call
 * @param {RunContext} caller
 */
export async function beginSpawn({ params, toolCallId }, { sessionKey: parent, agentId }) {
  if (!parent || typeof params.task !== "string") return undefined;
  const callerAsChild = childAt(parent);
  if (callerAsChild && isInSecondRun(callerAsChild)) return { block: true, blockReason: NO_SPAWN_IN_SECOND_RUN };

  const hasOwnCwd = typeof params.cwd === "string" && params.cwd !== "";
  const cwd = hasOwnCwd ? params.cwd : workspaceOf(params.agentId || agentId);
  const spawn = { parent, params: { ...params, attachments: undefined }, cwd };
  const child = addChild({ ...spawn, enforced: seemsEnforcing() });
  const request = {
    child: child.handle,
    ...spawn,
    parent_model: await describeModel(parent),
    is_heard: await syncUserMessages(parent),
  };
  const answer = await state().python.call("begin", request).catch(warn);
  if (answer?.refusal) {
    forgetChild(child);
    return { block: true, blockReason: answer.refusal };
  }

  child.enforced = answer?.enforced ?? child.enforced;
  child.task = answer?.task ?? params.task;
  if (child.enforced) warnOnceOfBareReports();
  state().spawning.set(toolCallId ?? child.handle, child);
  return child.task === params.task ? undefined : { params: { ...params, task: child.task } };
}

/**
 * Logs once that a parent may see a child's bare report, if requests to the model cannot be rewritten. A spawn follows
 * such a request, so by now it is known whether they can.
 */
function warnOnceOfBareReports() {
  if (state().rewritesRequests || state().hasWarnedOfBareReports) return;
  state().hasWarnedOfBareReports = true;
  warn(`${BARE_REPORTS_SHOW} Run \`delegate-verify doctor\`.`);
}

/**
 * Binds a child to the session that its `sessions_spawn` call returned, or forgets the child if the spawn failed.
 * @param {Pick<ToolCall, "toolCallId" | "result">} call
 */
export function noteSpawnResult({ toolCallId = "", result }) {
  const child = state().spawning.get(toolCallId);
  if (!child) return;
  state().spawning.delete(toolCallId);
  const { status, childSessionKey: session, runId } = result?.details ?? {};
  child.firstRunId = runId;
  if (child.session) return;
  const isAccepted = status === "accepted" && Boolean(session);
  // The session has a child already if another plugin reworded the task, so that its first prompt matched no spawn.
  if (isAccepted && !childAt(session)) bindSession(child, session);
  else forgetChild(child);
}

/**
 * Returns the child behind a session whose first prompt has come before its spawn call returned. The spawn is found
 * by the task's text, so that nothing has to be added to the task, even in observe mode. If several spawns have the
 * same task, this waits for their results to tell them apart.
 * @param {string} session
 * @param {string} prompt
 */
export async function matchSpawn(session, prompt) {
  const task = taskIn(prompt);
  if (task === undefined) return undefined;
  for (let polls = 0; polls < RESULT_POLLS; polls++) {
    if (childAt(session) || unboundSpawnsOf(task).length <= 1) break;
    await delay(RESULT_POLL_MS);
  }
  const [child] = unboundSpawnsOf(task);
  if (child && !childAt(session)) bindSession(child, session);
  return childAt(session);
}

/**
 * Returns the children being spawned with this task that have no session yet: the candidates for a new session.
 * @param {string} task The task as it stands in a prompt, where other text may follow it.
 */
function unboundSpawnsOf(task) {
  return [...state().spawning.values()].filter((child) => !child.session && task.startsWith(child.task?.trim() ?? ""));
}

/**
 * Returns the task in a child's first prompt, or undefined for any other prompt.
 * @param {string} prompt
 */
export function taskIn(prompt) {
  const start = prompt.indexOf(TASK_HEADING);
  return start < 0 ? undefined : prompt.slice(start + TASK_HEADING.length).trim();
}
