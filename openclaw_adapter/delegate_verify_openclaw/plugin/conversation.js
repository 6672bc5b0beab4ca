// What the core holds for a whole conversation: the guide for its agent, and whether checking is on.
import { LOOKUP_TIMEOUT_MS } from "./python.js";
import { childAt } from "./registry.js";
import { state } from "./state.js";

/** The reasons for `session_end` after which a new conversation begins. */
const FRESH_STARTS = ["new", "reset", "idle", "daily", "deleted"];

/**
 * Returns the guide to delegating for a parent's system prompt, and refreshes the plugin's copy of the mode and the
 * scopes. If Python does not answer, the last known guide is returned.
 * @param {string} parent
 * @returns {Promise<string | undefined>}
 */
export async function refreshGuide(parent) {
  const shared = state();
  const answer = await shared.python.call("guide", { parent }, LOOKUP_TIMEOUT_MS).catch(() => undefined);
  if (!answer) return shared.guide;
  shared.guide = answer.usual;
  shared.scopes = answer.scopes;
  const isSwitchedOff = answer.usual && !answer.text;
  if (isSwitchedOff) shared.switchedOff.add(parent);
  else shared.switchedOff.delete(parent);
  return answer.text;
}

/**
 * Has the core forget a conversation's rules and settings when its session is reset, as by `/new`. A chat keeps its
 * session key for good, so they would otherwise hold for every later conversation.
 * @param {{sessionKey?: string, nextSessionKey?: string, reason?: string}} event
 */
export async function endConversation({ sessionKey, nextSessionKey = sessionKey, reason = "" }) {
  if (!sessionKey || childAt(sessionKey)) return;
  if (nextSessionKey !== sessionKey || !FRESH_STARTS.includes(reason)) return;
  state().switchedOff.delete(sessionKey);
  await state().python.call("end_conversation", { conversation: sessionKey });
}
