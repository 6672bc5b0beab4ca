// A child's turns: how each begins, and what changes it on the way.
import { callCore, noteFault, notifyCore } from "./core.js";
import { routedTextOf, textOf } from "./messages.js";
import { announces, awaitsChildren, childAt, hasReported, isInSecondRun, newTurn } from "./registry.js";
import { readPlace } from "./sessions.js";
import { addedToolsOf } from "./tools.js";

/** @import { Child, RunContext, ToolCall, Turn } from "./types.js" */

export const NEVER_WRITE_ENVELOPES =
  "delegate-verify wrapped your earlier answers in JSON envelopes. Answer as usual, and never write an envelope.";

/**
 * Has the core take its baseline of the child's workspace, once, and returns the child's brief. This can wait up to
 * 10 s for the drafted contract, which holds up only this child.
 * @param {Child} child
 * @param {string} session
 */
export function attachChild(child, session) {
  const attach = async () => {
    const place = await readPlace(session, child);
    return callCore(child, "attach", { session, place, tools: addedToolsOf(session) });
  };
  child.brief ??= attach().catch((error) => {
    noteFault(child, error);
    return "";
  });
  return child.brief;
}

/**
 * Notes that a child is starting a run, or another attempt at one, and returns the text for its system prompt.
 * @param {Child} child
 * @param {RunContext} run
 * @param {unknown[]} history Before a child's first turn, this is what it was given of its parent's conversation.
 */
export async function startTurn(child, run, history) {
  const { sessionKey = "", runId } = run;
  const isForked = !child.turn.runId && history.length > 0;
  // The child may cite what it was shown of that conversation.
  if (isForked) notifyCore(child, "note_given", { text: history.map(textOf).join("\n") });
  // On a busy machine a run can time out, and so have its verdict, before it has begun. That is no new turn.
  if (runId === child.firstRunId) child.turn.runId ??= runId;
  if (runId !== child.turn.runId) child.turn = nextTurn(child, run);
  Object.assign(child.turn, { isIdle: false, hasAnswered: false, ending: "completed", detail: "" });

  // A second run was given its brief when the plugin started it.
  if (isInSecondRun(child)) return "";
  const brief = child.turn.isAside ? "" : await attachChild(child, sessionKey);
  const hasEnvelopeInHistory = child.enforced && child.verdict;
  return hasEnvelopeInHistory ? `${brief}\n\n${NEVER_WRITE_ENVELOPES}`.trim() : brief;
}

/**
 * Returns the record of a child's new turn. Who began the turn decides whether it goes on with the task, is a
 * follow-up from the parent, or is an aside that is not judged.
 * @param {Child} child
 * @param {RunContext} run
 * @returns {Turn}
 */
function nextTurn(child, { runId, inputProvenance: source }) {
  const turn = newTurn(runId);
  const isWokenByOwnChild = Boolean(source?.sourceTool?.startsWith("subagent_"));
  // OpenClaw then tells it to stay silent if it has reported already, so its report has to be carried over.
  if (isWokenByOwnChild) turn.report = child.turn.report;
  if (hasReported(child)) {
    turn.isFollowUp = source?.sourceSessionKey === child.parent;
    turn.isAside = !turn.isFollowUp && !isWokenByOwnChild;
  }
  return turn;
}

/**
 * Adds a message to the child's task if its parent sent it with `sessions_send`.
 * @param {any} message
 * @param {string} session
 */
export function noteSteering(message, session) {
  const child = childAt(session);
  if (!child || message?.role !== "user") return;
  const { sourceTool, sourceSessionKey } = message.provenance ?? {};
  if (sourceTool === "sessions_send" && sourceSessionKey === child.parent) {
    notifyCore(child, "amend", { text: routedTextOf(message) });
  }
}

/**
 * Marks a child as paused if this call yielded to wait for a message, so that the end of its run is not judged.
 * @param {Child} child
 * @param {ToolCall} call
 */
export function noteYield(child, { toolName, params, result }) {
  if (toolName !== "sessions_yield" || result?.details?.status !== "yielded") return;
  child.turn.isPaused = params.waitFor === "message" && announces(child) && !awaitsChildren(child.session);
}
