// Everything that the plugin asks of OpenClaw outside its hooks.
import { state, warn } from "./state.js";

const TRANSCRIPT_MODULE = "openclaw/plugin-sdk/session-transcript-runtime";

/** By outcome, stop reason or session status. @type {Record<string, import("./state.js").Ending | undefined>} */
export const ENDINGS = {
  error: "error",
  failed: "error",
  timeout: "timeout",
  killed: "interrupted",
  reset: "interrupted",
  deleted: "interrupted",
  aborted: "interrupted",
  cancelled: "interrupted",
  timed_out: "timeout",
};

/** OpenClaw's own list. After any other tool, `tool_call` included, it refuses to send an answer back. */
const HARMLESS_TOOLS = new Set(
  `agents_list conversations_list find get_goal glob grep ls memory_get pdf read search sessions_history sessions_list
  sessions_search tool_describe tool_search view_image web_fetch web_search x_search`.split(/\s+/),
);

/** @param {string} tool */
export const mayChangeThings = (tool) => !HARMLESS_TOOLS.has(tool);

/** @param {string} text */
export const isSilent = (text) => /^(NO_REPLY|ANNOUNCE_SKIP|REPLY_SKIP)$/i.test(text.trim());

/** A message from another session, without the two lines that say where it is from. @param {unknown} message */
export const routedTextOf = (message) => textOf(message).replace(/^\[Inter-session message\].*\n.*\n/, "");

/** @param {string} text */
const fingerprint = (text) => text.slice(0, 1000).replace(/&[lg]t;|[^\p{L}\p{N}]/gu, "").slice(0, 80);

/** OpenClaw trims, escapes and cuts what it quotes. @param {string} report @param {string} text */
export const isQuoteOf = (report, text) => report !== "" && fingerprint(report) === fingerprint(text);

/** @param {any} message @returns {any[]} */
export function blocksOf(message) {
  const content = message?.content ?? [];
  return Array.isArray(content) ? content : [{ type: "text", text: String(content) }];
}

/** @param {unknown} message */
export const textOf = (message) =>
  blocksOf(message)
    .flatMap((block) => (block?.type === "text" ? [block.text] : []))
    .join("\n");

/** @param {any} message */
export const isAnswer = (message) =>
  message?.role === "assistant" &&
  message.model !== "delivery-mirror" &&
  !blocksOf(message).some((block) => block?.type === "toolCall");

const config = () => /** @type {import("./state.js").Api["config"]} */ (state().api.runtime.config.current());

/** @param {string} session */
const agentOf = (session) => session.split(":")[1] ?? "main";

/** @param {string} session @returns {Record<string, any> | undefined} */
export const entryOf = (session) =>
  state().api.runtime.agent.session.getSessionEntry({ sessionKey: session, agentId: agentOf(session) });

/** @param {string} agentId */
export const workspaceOf = (agentId) => state().api.runtime.agent.resolveAgentWorkspaceDir(config(), agentId);

/** Where a child's tools run. @param {import("./state.js").Child} child @param {string} session */
export function placeOf(child, session) {
  const agentId = agentOf(session);
  const cfg = config();
  const exec = { ...cfg.tools?.exec, ...cfg.agents?.entries?.[agentId]?.tools?.exec };
  const entry = entryOf(session);
  const { sandboxed } = state().api.runtime.sandbox.resolveWorkspaceAuthority({
    config: cfg,
    agentId,
    sessionKey: session,
  });
  const isInCloud = (child.params.placement?.kind ?? "local") !== "local";
  return {
    cwd: entry?.spawnedCwd ?? child.cwd,
    is_remote: sandboxed || isInCloud || (entry?.execHost ?? exec.host) === "node",
    path_prepend: exec.pathPrepend ?? [],
  };
}

/** OpenClaw's own record of a parent's children, which outlasts a restart. @param {string} parent */
export async function childTasksOf(parent) {
  try {
    const tasks = await state().api.runtime.tasks.async.runs.bindSession({ sessionKey: parent }).list();
    return tasks.filter((task) => task.runtime === "subagent" || task.runtime === "acp");
  } catch (error) {
    warn(error);
    return [];
  }
}

/** For a harness that fires none of the child's own hooks. @param {string} session */
export async function lastAnswerIn(session) {
  const { messages } = await state().api.runtime.subagent.getSessionMessages({ sessionKey: session, limit: 20 });
  const last = messages.findLast((message) => /** @type {any} */ (message)?.role === "assistant");
  return isAnswer(last) ? textOf(last) : "";
}

/** OpenClaw does not promise this module to plugins, so it may be gone. @returns {Promise<Record<string, any>>} */
const transcripts = () => import(TRANSCRIPT_MODULE);

/** @typedef {{agentId?: string, sessionKey?: string, sessionId?: string, runId?: string}} Run */

/**
 * Makes `text` the run's last answer, which is what OpenClaw announces.
 * @param {Run} run @param {string} text @param {unknown} answer the model's own, whose provider fields it takes
 */
export async function appendAnswer({ agentId, sessionKey, sessionId, runId }, text, answer) {
  const { api, provider, model, usage } = /** @type {Record<string, unknown>} */ (answer ?? {});
  const content = [{ type: "text", text }];
  const fields = { api, provider, model, usage, stopReason: "stop", timestamp: Date.now(), __openclaw: { runId } };
  try {
    const append = (await transcripts()).appendSessionTranscriptMessageByIdentity;
    const message = { role: "assistant", content, ...fields };
    return Boolean(await append({ agentId, sessionKey, sessionId, message, config: config() }));
  } catch (error) {
    warn(`cannot write to OpenClaw's transcript, so the envelope goes into the parent's prompt: ${error}`);
    return false;
  }
}

/** Shows `text` in the web chat and the terminal, and to no model. @param {Run} run @param {string} text */
export async function appendForUser({ agentId, sessionKey, sessionId }, text) {
  const append = (await transcripts()).appendAssistantMirrorMessageByIdentity;
  await append({ agentId, sessionKey, sessionId, text, config: config() });
}
