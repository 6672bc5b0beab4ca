// What OpenClaw knows about a session: its stored entry, and where its tools run.
import { state } from "./state.js";
import { member } from "./versions.js";

/** @import { Api, Child, RunContext } from "./types.js" */
/** @typedef {Record<string, any>} SessionEntry */

/**
 * Returns OpenClaw's config as it is now, or as it was at registration on a version that does not tell.
 * @param {Api} [api]
 */
export function currentConfig(api = state().api) {
  return /** @type {Api["config"]} */ (member("runtime.config.current", api)?.() ?? api.config);
}

/**
 * Returns the agent's id from a session key such as `agent:main:telegram:direct:7`.
 * @param {string} session
 */
export function agentIdOf(session) {
  return session.split(":")[1] ?? "main";
}

/**
 * Returns the entry that OpenClaw stores for a session. Returns undefined if there is none, or no way to read it.
 * @param {string} session
 * @returns {Promise<SessionEntry | undefined>}
 */
export async function readSession(session) {
  return member("runtime.agent.session.getSessionEntryAsync")?.({ sessionKey: session, agentId: agentIdOf(session) });
}

/**
 * Returns the provider and the model that a session is set to, or else those that it last ran on.
 * @param {SessionEntry} entry
 * @returns {{provider?: string, model?: string}}
 */
export function modelIn(entry) {
  return { provider: entry.providerOverride ?? entry.modelProvider, model: entry.modelOverride ?? entry.model };
}

/**
 * Returns an agent's workspace folder: the one that its runs were seen to use, or else the one that OpenClaw works out.
 * @param {string} agentId
 */
export function workspaceOf(agentId) {
  const seen = state().workspaces.get(agentId);
  return seen ?? member("runtime.agent.resolveAgentWorkspaceDir")?.(currentConfig(), agentId);
}

/**
 * Remembers the folder of a top-level run as its agent's workspace. With several agents, it can differ from the folder
 * that OpenClaw works out for a plugin.
 * @param {RunContext} run
 */
export async function noteWorkspace({ sessionKey = "", workspaceDir }) {
  const { workspaces } = state();
  const agentId = agentIdOf(sessionKey);
  if (!workspaceDir || workspaces.get(agentId) === workspaceDir) return;
  const entry = await readSession(sessionKey);
  if (!entry?.spawnedCwd) workspaces.set(agentId, workspaceDir);
}

/**
 * Returns where a session's tools run, for the core to check the work there: folder, remoteness and additions to PATH.
 * @param {string} session
 * @param {Child} [child]
 */
export async function readPlace(session, child) {
  return placeIn(await readSession(session), session, child);
}

/**
 * Returns where a session's tools run: the folder, whether that is on another machine or in a sandbox, and what
 * OpenClaw puts at the front of the PATH.
 * @param {SessionEntry | undefined} entry
 * @param {string} session
 * @param {Child} [child] The child in that session, if it is a child's.
 */
export function placeIn(entry, session, child) {
  const agentId = agentIdOf(session);
  const config = currentConfig();
  const exec = { ...config.tools?.exec, ...config.agents?.entries?.[agentId]?.tools?.exec };
  const isInCloud = (child?.params.placement?.kind ?? "local") !== "local";
  const isOnNode = (entry?.execHost ?? exec.host) === "node";
  return {
    cwd: entry?.spawnedCwd ?? (child ? child.cwd : defaultCwdOf(agentId)),
    is_remote: isSandboxed(session) || isInCloud || isOnNode,
    path_prepend: exec.pathPrepend ?? [],
  };
}

/**
 * Returns the folder in which an agent works when it was not spawned with one.
 * @param {string} agentId
 */
function defaultCwdOf(agentId) {
  const { agents } = currentConfig();
  return agents?.entries?.[agentId]?.cwd ?? agents?.defaults?.cwd ?? workspaceOf(agentId);
}

/**
 * True if a session's tools run in a sandbox, so that this machine's files say nothing of its work. Where OpenClaw does
 * not say, any sandbox in the agent's config counts.
 * @param {string} session
 */
function isSandboxed(session) {
  const config = currentConfig();
  const agentId = agentIdOf(session);
  const resolve = member("runtime.sandbox.resolveWorkspaceAuthority");
  if (resolve) return resolve({ config, agentId, sessionKey: session }).sandboxed;
  const { mode = "off" } = { ...config.agents?.defaults?.sandbox, ...config.agents?.entries?.[agentId]?.sandbox };
  return mode !== "off";
}
