// What the plugin does before and after each tool call.
import { recordCall, screenCall, withAdvice } from "./calls.js";
import { attachChild, noteYield } from "./child.js";
import { screenGoalUpdate, syncGoal } from "./goal.js";
import { noteMessageCall } from "./notice.js";
import { agentAt, servingChildAt, topLevelRunAt, workerAt } from "./registry.js";
import { withEnvelopes } from "./results.js";
import { beginSpawn, noteSpawnResult } from "./spawn.js";
import { state } from "./state.js";
import { beginRun } from "./top-level.js";

/** @import { RunContext, ToolCall, ToolResultEvent } from "./types.js" */

/** OpenClaw's own list. After any other tool, `tool_call` included, it refuses to revise the run's answer. */
const TOOLS_WITHOUT_SIDE_EFFECTS = new Set(
  `agents_list conversations_list find get_goal glob grep ls memory_get pdf read search sessions_history sessions_list
  sessions_search tool_describe tool_search view_image web_fetch web_search x_search`.split(/\s+/),
);

/**
 * Screens a tool call, and begins a delegation if the call is a spawn. Returns the hook's answer if the call is to be
 * blocked or changed.
 * @param {ToolCall} call
 * @param {RunContext} context
 */
export async function beforeToolCall(call, context) {
  const { sessionKey: session = "", runId } = context;
  const { toolName, params } = call;
  await state().goalSyncs.get(session);
  const worker = await prepareWorker(session);

  let answer;
  if (toolName === "update_goal") answer = await screenGoalUpdate(session, params);
  else if (worker) answer = await screenCall(worker, call);
  if (toolName === "message") noteMessageCall(params, context);
  if (toolName === "sessions_spawn" && !answer) answer = await beginSpawn(call, context);

  const agent = agentAt(session);
  if (agent && !TOOLS_WITHOUT_SIDE_EFFECTS.has(toolName)) agent.lastRunWithSideEffect = runId;
  return answer;
}

/**
 * Returns the child or top-level run whose calls are screened in a session, once the core has taken its baseline.
 * @param {string} session
 */
async function prepareWorker(session) {
  const child = servingChildAt(session);
  if (child) {
    await attachChild(child, session);
    return child;
  }
  const run = topLevelRunAt(session);
  // While a goal is paused, the user may ask for things outside its limits.
  if (!run || run.isPaused) return undefined;
  return (await beginRun(run)) ? run : undefined;
}

/**
 * Records a finished tool call, and notes what it has changed if it spawned a child, yielded or touched a goal.
 * @param {ToolCall} call
 * @param {RunContext} context
 */
export function afterToolCall(call, { sessionKey = "" }) {
  if (call.toolName === "sessions_spawn") noteSpawnResult(call);
  const child = servingChildAt(sessionKey);
  if (child) noteYield(child, call);
  const worker = workerAt(sessionKey);
  if (worker) recordCall(worker, call);
  if (["create_goal", "update_goal"].includes(call.toolName)) void syncGoal(sessionKey);
}

/**
 * Changes a tool's result before the model sees it. A child may get advice about a repeated failure, and a parent gets
 * envelopes. Returns undefined if the result stays as it is.
 * @param {ToolResultEvent} event
 * @param {RunContext} run
 */
export async function changeToolResult(event, run) {
  const child = servingChildAt(run.sessionKey);
  const advised = child?.enforced ? await withAdvice(child, event) : undefined;
  const enveloped = await withEnvelopes({ ...event, result: advised ?? event.result }, run);
  const result = enveloped ?? advised;
  return result ? { result } : undefined;
}
