// Reading and writing a session's transcript.
import { isAnswer, textOf } from "./messages.js";
import { agentIdOf, currentConfig, readSession } from "./sessions.js";
import { warn } from "./state.js";
import { loadModule, member } from "./versions.js";

/** @import { RunContext } from "./types.js" */

const ZEROS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
/** OpenClaw's cost reports add up the usage of every assistant message, and no model writes those of the plugin. */
const NO_USAGE = { ...ZEROS, totalTokens: 0, cost: { ...ZEROS, total: 0 } };

/**
 * Returns the last answer stored in a session, for a harness that fires none of a child's own hooks. Returns "" if the
 * session did not end with an answer, and undefined if it cannot be read.
 * @param {string} session
 */
export async function readLastAnswer(session) {
  const stored = await member("runtime.subagent.getSessionMessages")?.({ sessionKey: session, limit: 20 });
  if (!stored) return undefined;
  const last = stored.messages.findLast((message) => /** @type {any} */ (message)?.role === "assistant");
  return isAnswer(last) ? textOf(last) : "";
}

/**
 * Returns the page of a session's transcript that follows `cursor`, with what was compacted. Its kind is `reset` if the
 * cursor is stale. Returns undefined if this version of OpenClaw gives no way to read it.
 * @param {string} session
 * @param {string | undefined} cursor
 * @returns {Promise<{kind: string, cursor?: string, events?: {event: any}[], hasMore?: boolean} | undefined>}
 */
export async function readTranscriptPage(session, cursor) {
  await loadModule("transcripts");
  const read = member("transcripts.readSessionTranscriptRawDelta");
  if (!read || !member("runtime.agent.session.getSessionEntryAsync")) return undefined;
  const sessionId = (await readSession(session))?.sessionId;
  if (!sessionId) return { kind: "missing" };
  const query = { agentId: agentIdOf(session), sessionKey: session, sessionId, cursor };
  const page = await read(query);
  // The next entry alone may be larger than a page.
  return page.requiredBytes ? read({ ...query, maxBytes: page.requiredBytes }) : page;
}

/**
 * Appends `text` as a run's last answer, which is what OpenClaw announces. Returns false if it could not.
 * @param {RunContext} run
 * @param {string} text
 * @param {unknown} modelsAnswer The model's own answer, whose provider fields the new message takes.
 */
export async function appendAnswer({ agentId, sessionKey, sessionId, runId }, text, modelsAnswer) {
  const { api, provider, model } = /** @type {Record<string, unknown>} */ (modelsAnswer ?? {});
  const message = {
    role: "assistant",
    content: [{ type: "text", text }],
    api,
    provider,
    model,
    usage: NO_USAGE,
    stopReason: "stop",
    timestamp: Date.now(),
    __openclaw: { runId },
  };
  await loadModule("transcripts");
  try {
    const append = member("transcripts.appendSessionTranscriptMessageByIdentity");
    return Boolean(await append?.({ agentId, sessionKey, sessionId, message, config: currentConfig() }));
  } catch (error) {
    warn(`cannot write to OpenClaw's transcript, so the envelope goes into the parent's prompt: ${error}`);
    return false;
  }
}

/**
 * Appends a message that the web chat and the terminal show to the user, and that no model sees.
 * @param {RunContext} run
 * @param {string} text
 */
export async function appendForUser({ agentId, sessionKey, sessionId }, text) {
  await loadModule("transcripts");
  const append = member("transcripts.appendAssistantMirrorMessageByIdentity");
  if (append) await append({ agentId, sessionKey, sessionId, text, config: currentConfig() });
  else warn(`could not tell the user: ${text}`);
}
