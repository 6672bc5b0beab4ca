// A top-level agent's ordinary turns, which are checked only with `turns` in `scope`. A turn runs from a person's
// message to the reply, through any wait for children.
import { callCore } from "./core.js";
import { fetchNewLines, keepLines } from "./lines.js";
import { textOf } from "./messages.js";
import { awaitsChildren, topLevelRunAt } from "./registry.js";
import { state } from "./state.js";
import { beginRun, closeRun, concludeRun, isInScope, openRun } from "./top-level.js";

/** @import { RunContext } from "./types.js" */

/**
 * Starts to watch the turn that a person's message begins, unless turns are not checked or a goal or cron run is open.
 * @param {{prompt: string, currentUserMessage?: string, messages: unknown[]}} event
 * @param {RunContext} context
 */
export function openTurn({ prompt, currentUserMessage, messages }, context) {
  const { sessionKey: session = "", runId, trigger = "user" } = context;
  if (trigger !== "user" || context.inputProvenance?.kind === "inter_session") return;
  const current = topLevelRunAt(session);
  if (current && current.kind !== "turn") return;
  const isAnotherAttempt = current && current.runId === runId;
  if (isAnotherAttempt) return;
  if (!isInScope("turns", session)) closeRun(current);
  else openRun(session, "turn", currentUserMessage ?? prompt, { runId, history: messages });
}

/**
 * Judges the turn that is open in a session, and keeps the lines for its user. A turn that called no tool is judged
 * only if its reply claims to have done work.
 * @param {string} session
 */
export async function endTurn(session) {
  const turn = topLevelRunAt(session);
  if (turn?.kind !== "turn" || awaitsChildren(session)) return;
  try {
    const hasCalledTools = Boolean(turn.beginning);
    if (!hasCalledTools && !(await state().python.call("claims_work", { reply: turn.report }))) return;
    if (!(await beginRun(turn))) return;
    await callCore(turn, "note_given", { text: (turn.history ?? []).map(textOf).join("\n") });
    keepLines(session, await concludeRun(turn));
    keepLines(session, await fetchNewLines(session));
  } finally {
    closeRun(turn);
  }
}
