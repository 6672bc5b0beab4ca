// OpenClaw's words for how a run ended, as the core's endings.

/** @import { Ending } from "./types.js" */

/** @type {Record<string, Ending | undefined>} By outcome, stop reason or session status. A normal end has no entry. */
export const ABNORMAL_ENDINGS = {
  error: "error",
  failed: "error",
  timeout: "timeout",
  timed_out: "timeout",
  killed: "interrupted",
  reset: "interrupted",
  deleted: "interrupted",
  aborted: "interrupted",
  cancelled: "interrupted",
};

/** @typedef {{messages: any[], success: boolean, error?: string}} AgentEndEvent */

/**
 * Returns how an attempt at a run ended, with its error message. The last message's stop reason comes first, because
 * OpenClaw sets `success` even after a provider's error.
 * @param {AgentEndEvent} event
 * @returns {{ending: Ending, detail: string}}
 */
export function endingOf({ messages, success, error }) {
  const lastMessage = messages.at(-1);
  const detail = lastMessage?.errorMessage ?? error ?? "";
  const abnormalEnding = ABNORMAL_ENDINGS[lastMessage?.stopReason];
  if (abnormalEnding) return { ending: abnormalEnding, detail };
  if (success) return { ending: "completed", detail };
  return { ending: error ? "error" : "interrupted", detail };
}
