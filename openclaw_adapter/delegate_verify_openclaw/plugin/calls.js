// The tool calls of a child, or of a top-level agent whose own work is watched.
import { setTimeout as delay } from "node:timers/promises";
import { textOf, withText } from "./host.js";
import { noteFault, tell } from "./verifier.js";

const RESULT_POLLS = 40;
const RESULT_POLL_MS = 50;

/** @typedef {import("./state.js").Worker} Worker */

/** @param {Worker} worker @param {{toolName: string, params: object, toolCallId?: string, toolKind?: string}} call */
export async function screen(worker, { toolName: tool, params, toolCallId: id, toolKind: kind }) {
  try {
    const call = { id, tool, params, kind };
    const reason = await tell(worker, "screen", { call });
    if (id && !reason) worker.openCalls.set(id, call);
    return reason ? { block: true, blockReason: reason } : undefined;
  } catch (error) {
    noteFault(worker, error);
    return undefined;
  }
}

/**
 * @param {Worker} worker
 * @param {{toolName: string, params: Record<string, any>, toolCallId?: string, result?: any, error?: string}} call
 */
export function record(worker, { toolName: tool, params, toolCallId: id = "", result, error }) {
  if (worker.recordedEarly?.delete(id)) return;
  // Images stay behind.
  const shown = typeof result === "string" ? result : textOf(result);
  const text = worker.advised ? shown.replace(`\n${worker.advised}`, "") : shown;
  worker.openCalls.delete(id);
  const earlier = worker.advice;
  worker.advice = tell(worker, "record", { call: { id, tool, params, text, details: result?.details, error } }).then(
    (advice) => advice ?? earlier,
    (fault) => void noteFault(worker, fault),
  );
}

/**
 * Adds the note for a child that keeps repeating a failure. OpenClaw reports a direct call only once its result is
 * settled, so a command that failed is recorded here. Any other such call has its note on the next result.
 * @template {{content: any[], details: any}} Result
 * @param {Worker} worker @param {{toolName: string, toolCallId: string, result: Result}} event
 */
export async function withAdvice(worker, { toolName, toolCallId, result }) {
  const call = worker.openCalls.get(toolCallId);
  if (call && toolName === "exec" && result.details?.status === "completed" && result.details.exitCode) {
    record(worker, { toolName, params: call.params, toolCallId, result });
    (worker.recordedEarly ??= new Set()).add(toolCallId);
  }
  const pending = worker.advice;
  worker.advice = undefined;
  const advice = await pending;
  if (!advice) return undefined;
  worker.advised = advice;
  return withText(result, advice);
}

/** OpenClaw does not wait for `after_tool_call`, so the last results may come late. @param {Worker} worker */
export async function awaitResults({ openCalls }) {
  // A wrapper stays open around the call that is asking.
  const isWaiting = () => [...openCalls.values()].some(({ tool }) => tool !== "tool_call");
  for (let polls = 0; polls < RESULT_POLLS && isWaiting(); polls++) await delay(RESULT_POLL_MS);
}

/** A call that has no result at the end may have done its work all the same. @param {Worker} worker */
export async function closeCalls(worker) {
  await awaitResults(worker);
  for (const call of worker.openCalls.values()) {
    tell(worker, "record", { call: { ...call, is_cut_off: true } }).catch((fault) => noteFault(worker, fault));
  }
  worker.openCalls.clear();
}
