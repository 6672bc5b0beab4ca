// Screens and records the tool calls of a child, or of a top-level agent whose own work is watched.
import { setTimeout as delay } from "node:timers/promises";
import { callCore, noteFault, notifyCore } from "./core.js";
import { textOf, withAppendedText } from "./messages.js";

/** @import { ToolCall, ToolResultEvent, Worker } from "./types.js" */

const RESULT_POLLS = 40;
const RESULT_POLL_MS = 50;

/**
 * Asks the core whether a tool call may run, and returns the hook's answer if it is blocked. If the core cannot be
 * asked, the call runs and the fault is noted.
 * @param {Worker} worker
 * @param {ToolCall} call
 */
export async function screenCall(worker, { toolName: tool, params, toolCallId: id, toolKind: kind }) {
  const call = { id, tool, params, kind };
  try {
    const blockReason = await callCore(worker, "screen", { call });
    if (blockReason) return { block: true, blockReason };
    if (id) worker.openCalls.set(id, call);
  } catch (error) {
    noteFault(worker, error);
  }
  return undefined;
}

/**
 * Gives the core a finished tool call with the text of its result, and keeps any advice that the core has in return.
 * @param {Worker} worker
 * @param {ToolCall} call
 */
export function recordCall(worker, { toolName: tool, params, toolCallId: id = "", result, error }) {
  const wasRecordedEarly = worker.recordedEarly?.delete(id);
  if (wasRecordedEarly) return;
  worker.openCalls.delete(id);
  let text = typeof result === "string" ? result : textOf(result);
  // The plugin's own note is no part of what the tool said.
  if (worker.lastAdvice) text = text.replace(`\n${worker.lastAdvice}`, "");
  const call = { id, tool, params, text, details: result?.details, error };
  const undeliveredAdvice = worker.pendingAdvice;
  worker.pendingAdvice = callCore(worker, "record", { call }).then(
    (advice) => advice ?? undeliveredAdvice,
    (fault) => void noteFault(worker, fault),
  );
}

/**
 * Returns a tool's result with the core's note for a child that keeps repeating a failure, or undefined if there is no
 * note. `after_tool_call` fires only once the result is final, so a failed command is recorded here, in time for its
 * note. Any other call's note goes with the next result.
 * @param {Worker} worker
 * @param {ToolResultEvent} event
 */
export async function withAdvice(worker, { toolName, toolCallId, result }) {
  const call = worker.openCalls.get(toolCallId);
  const hasExitedWithError = result.details?.status === "completed" && Boolean(result.details.exitCode);
  const isFailedCommand = toolName === "exec" && hasExitedWithError;
  if (call && isFailedCommand) {
    recordCall(worker, { toolName, params: call.params, toolCallId, result });
    worker.recordedEarly ??= new Set();
    worker.recordedEarly.add(toolCallId);
  }
  const { pendingAdvice } = worker;
  worker.pendingAdvice = undefined;
  const advice = await pendingAdvice;
  if (!advice) return undefined;
  worker.lastAdvice = advice;
  return withAppendedText(result, advice);
}

/**
 * Waits up to 2 s for the results of a worker's open calls. OpenClaw does not wait for `after_tool_call`, so the last
 * results can come after the answer.
 * @param {Worker} worker
 */
export async function waitForOpenCalls({ openCalls }) {
  // A Tool Search wrapper stays open around the very call that is waiting here.
  const hasOpenCall = () => [...openCalls.values()].some(({ tool }) => tool !== "tool_call");
  for (let polls = 0; polls < RESULT_POLLS && hasOpenCall(); polls++) await delay(RESULT_POLL_MS);
}

/**
 * Records each call that still has no result at the end of a run as cut off, since it may have done its work anyway.
 * @param {Worker} worker
 */
export async function closeOpenCalls(worker) {
  await waitForOpenCalls(worker);
  for (const call of worker.openCalls.values()) notifyCore(worker, "record", { call: { ...call, is_cut_off: true } });
  worker.openCalls.clear();
}
