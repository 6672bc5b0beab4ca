// Everything that the plugin asks of OpenClaw outside its hooks.
import { state, warn } from "./state.js";
import { loadModule, member } from "./versions.js";

/** @typedef {import("./state.js").Api} Api */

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

/**
 * How an attempt at a run ended. `success` is true even after a provider's error.
 * @param {{messages: any[], success: boolean, error?: string}} event
 */
export function endingOf({ messages, success, error }) {
  const last = messages.at(-1);
  const ending = ENDINGS[last?.stopReason] ?? (success ? "completed" : error ? "error" : "interrupted");
  return { ending, detail: last?.errorMessage ?? error ?? "" };
}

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

/** @template {{content: any[]}} Result @param {Result} result of a tool @param {string} text @returns {Result} */
export const withText = (result, text) => ({ ...result, content: [...result.content, { type: "text", text }] });

/** One may have a prefix, as in `telegram:7`. @param {unknown} one @param {unknown} other */
export const isSameChat = (one, other) => `:${one}`.endsWith(`:${other}`) || `:${other}`.endsWith(`:${one}`);

/** @param {Api} [api] */
export const config = (api = state().api) =>
  /** @type {Api["config"]} */ (member("runtime.config.current", api)?.() ?? api.config);

/** @param {string} session */
const agentOf = (session) => session.split(":")[1] ?? "main";

/** @param {string} session @returns {Promise<Record<string, any> | undefined>} */
export const entryOf = async (session) =>
  member("runtime.agent.session.getSessionEntryAsync")?.({ sessionKey: session, agentId: agentOf(session) });

/** @param {string} agentId */
export const workspaceOf = (agentId) =>
  state().workspaces.get(agentId) ?? member("runtime.agent.resolveAgentWorkspaceDir")?.(config(), agentId);

/**
 * With several agents, a run can have another workspace than the one that OpenClaw works out for a plugin.
 * @param {{sessionKey?: string, workspaceDir?: string}} run a top-level one
 */
export async function noteWorkspace({ sessionKey = "", workspaceDir }) {
  const { workspaces } = state();
  if (!workspaceDir || workspaces.get(agentOf(sessionKey)) === workspaceDir) return;
  if (!(await entryOf(sessionKey))?.spawnedCwd) workspaces.set(agentOf(sessionKey), workspaceDir);
}

/** @param {string} agentId */
function cwdOf(agentId) {
  const { agents } = config();
  return agents?.entries?.[agentId]?.cwd ?? agents?.defaults?.cwd ?? workspaceOf(agentId);
}

/** Where OpenClaw does not say, any sandbox in the agent's config counts. @param {string} session */
function isSandboxed(session) {
  const [cfg, agentId] = [config(), agentOf(session)];
  const resolve = member("runtime.sandbox.resolveWorkspaceAuthority");
  if (resolve) return resolve({ config: cfg, agentId, sessionKey: session }).sandboxed;
  const { mode = "off" } = { ...cfg.agents?.defaults?.sandbox, ...cfg.agents?.entries?.[agentId]?.sandbox };
  return mode !== "off";
}

/** Where a session's tools run. @param {string} session @param {import("./state.js").Child} [child] */
export async function placeOf(session, child) {
  const agentId = agentOf(session);
  const cfg = config();
  const exec = { ...cfg.tools?.exec, ...cfg.agents?.entries?.[agentId]?.tools?.exec };
  const entry = await entryOf(session);
  const isInCloud = (child?.params.placement?.kind ?? "local") !== "local";
  return {
    cwd: entry?.spawnedCwd ?? (child ? child.cwd : cwdOf(agentId)),
    is_remote: isSandboxed(session) || isInCloud || (entry?.execHost ?? exec.host) === "node",
    path_prepend: exec.pathPrepend ?? [],
  };
}

/**
 * Whether OpenClaw has closed a child's run as a success.
 * @param {string} session @param {{status: string, childSessionKey?: string}[]} parentsTasks
 */
export async function hasFinished(session, parentsTasks) {
  const tasks = parentsTasks.filter((task) => task.childSessionKey === session);
  if (tasks.length > 0) return tasks.some((task) => task.status === "succeeded");
  return (await entryOf(session))?.status === "done";
}

/** For a harness that fires none of the child's own hooks. Undefined if it cannot be read. @param {string} session */
export async function lastAnswerIn(session) {
  const stored = await member("runtime.subagent.getSessionMessages")?.({ sessionKey: session, limit: 20 });
  if (!stored) return undefined;
  const last = stored.messages.findLast((message) => /** @type {any} */ (message)?.role === "assistant");
  return isAnswer(last) ? textOf(last) : "";
}

/**
 * The next page of all that was stored for a session, compacted or not. Its kind is `reset` if the cursor is stale.
 * Undefined if this version gives no way to read it.
 * @param {string} session @param {string | undefined} cursor
 * @returns {Promise<{kind: string, cursor?: string, events?: {event: any}[], hasMore?: boolean} | undefined>}
 */
export async function transcriptAfter(session, cursor) {
  await loadModule("transcripts");
  const read = member("transcripts.readSessionTranscriptRawDelta");
  if (!read || !member("runtime.agent.session.getSessionEntryAsync")) return undefined;
  const sessionId = (await entryOf(session))?.sessionId;
  if (!sessionId) return { kind: "missing" };
  const query = { agentId: agentOf(session), sessionKey: session, sessionId, cursor };
  const page = await read(query);
  return page.requiredBytes ? read({ ...query, maxBytes: page.requiredBytes }) : page;
}

/** @typedef {{agentId?: string, sessionKey?: string, sessionId?: string, runId?: string}} Run */

/**
 * Makes `text` the run's last answer, which is what OpenClaw announces. False if it could not.
 * @param {Run} run @param {string} text @param {unknown} answer the model's own, whose provider fields it takes
 */
export async function appendAnswer({ agentId, sessionKey, sessionId, runId }, text, answer) {
  const { api, provider, model, usage } = /** @type {Record<string, unknown>} */ (answer ?? {});
  const content = [{ type: "text", text }];
  const fields = { api, provider, model, usage, stopReason: "stop", timestamp: Date.now(), __openclaw: { runId } };
  await loadModule("transcripts");
  try {
    const append = member("transcripts.appendSessionTranscriptMessageByIdentity");
    const message = { role: "assistant", content, ...fields };
    return Boolean(await append?.({ agentId, sessionKey, sessionId, message, config: config() }));
  } catch (error) {
    warn(`cannot write to OpenClaw's transcript, so the envelope goes into the parent's prompt: ${error}`);
    return false;
  }
}

/** Shows `text` in the web chat and the terminal, and to no model. @param {Run} run @param {string} text */
export async function appendForUser({ agentId, sessionKey, sessionId }, text) {
  await loadModule("transcripts");
  const append = member("transcripts.appendAssistantMirrorMessageByIdentity");
  if (!append) return warn(`could not tell the user: ${text}`);
  await append({ agentId, sessionKey, sessionId, text, config: config() });
}

export const canQueue = () => Boolean(member("harness.queueAgentHarnessMessage"));

/** Gives a running agent `text` in its next request. @param {string} sessionId @param {string} text */
export const queueMessage = (sessionId, text) => member("harness.queueAgentHarnessMessage")?.(sessionId, text) === true;

/**
 * A sandbox is not set up again here, and a session that was deleted has lost the child's limits.
 * @param {string} session @param {import("./state.js").Child} child
 */
export async function canRunAgain(session, child) {
  if (!member("runtime.agent.runEmbeddedAgent") || !(await entryOf(session))) return false;
  return !(await placeOf(session, child)).is_remote;
}

/**
 * Gives a finished child one more run, with its model and its limits. `subagent.run` would take the first run's place
 * in OpenClaw's records, which then drops the parent's reply to the user.
 * @param {string} session @param {import("./state.js").Child} child
 * @param {{runId: string, prompt: string, extraSystemPrompt: string, timeoutMs: number}} run
 */
export async function runInSession(session, child, run) {
  const [agentId, entry = {}] = [agentOf(session), await entryOf(session)];
  const { sessionId, spawnedBy, permissionMode, toolOverrides, sessionRoot } = entry;
  return member("runtime.agent.runEmbeddedAgent")?.({
    ...run,
    ...{ agentId, sessionId, spawnedBy, permissionMode, toolOverrides, sessionRoot, execSession: entry },
    sessionKey: session,
    config: config(),
    workspaceDir: entry.spawnedWorkspaceDir ?? workspaceOf(agentId),
    cwd: (await placeOf(session, child)).cwd,
    provider: entry.providerOverride ?? entry.modelProvider,
    model: entry.modelOverride ?? entry.model,
    authProfileId: entry.authProfileOverride,
    thinkLevel: entry.thinkingLevel,
    messageChannel: entry.delivery?.context?.channel,
    messageProvider: entry.delivery?.context?.channel,
    agentAccountId: entry.delivery?.context?.accountId,
    skillsSnapshot: entry.skillsSnapshot,
    senderIsOwner: false,
    disableMessageTool: true,
    // The parent, which waits for this run, holds a place in the usual lane.
    lane: `delegate-verify:${session}`,
  });
}

/**
 * OpenClaw sets `senderIsOwner` only for a command that is closed to everybody else, so it is asked about the sender.
 * @param {import("openclaw/plugin-sdk/plugin-entry").PluginCommandContext} command
 * @returns {Promise<boolean>}
 */
export async function isFromTheOwner(command) {
  if (command.senderIsOwner !== undefined) return command.senderIsOwner;
  await loadModule("commands");
  const { channel, accountId, senderId, gatewayClientScopes } = command;
  const ctx = { Provider: channel, AccountId: accountId, SenderId: senderId, GatewayClientScopes: gatewayClientScopes };
  const question = { ctx, cfg: command.config, commandAuthorized: command.isAuthorizedSender };
  return member("commands.resolveCommandAuthorization")?.(question).senderIsOwner === true;
}

/** Whether anybody is the owner on this chat app. @param {string} channel */
export async function namesAnOwner(channel) {
  await loadModule("commands");
  const question = { ctx: { Provider: channel }, cfg: config(), commandAuthorized: false };
  const owners = member("commands.resolveCommandAuthorization")?.(question).ownerList;
  return (owners ?? config().commands?.ownerAllowFrom ?? []).length > 0;
}

/** @param {import("./state.js").Chat} chat @param {string} text */
export async function sendToChat(chat, text) {
  await loadModule("outbound");
  const send = member("outbound.sendDurableMessageBatch");
  const { status = "not sent", error } = (await send?.({ cfg: config(), ...chat, payloads: [{ text }] })) ?? {};
  if (status !== "sent") warn(`could not tell the user (${error ?? status}): ${text}`);
}
