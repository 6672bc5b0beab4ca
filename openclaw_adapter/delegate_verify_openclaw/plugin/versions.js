// What differs between versions of OpenClaw. Every member of its API that the plugin could lack is looked up here.
import { guarded, state, warn } from "./state.js";

/** @import { Api } from "./types.js" */

/**
 * The type at a dotted path.
 * @template Owner
 * @template {string} Path
 * @typedef {Path extends `${infer Name extends keyof Owner & string}.${infer Rest}`
 *   ? At<NonNullable<Owner[Name]>, Rest>
 *   : Path extends keyof Owner ? Owner[Path] : (...args: any[]) => any} At
 */

/** OpenClaw does not promise all of these to plugins. A path that begins with one of the keys is in that module. */
const MODULES = {
  transcripts: "openclaw/plugin-sdk/session-transcript-runtime",
  harness: "openclaw/plugin-sdk/agent-harness-runtime",
  outbound: "openclaw/plugin-sdk/channel-outbound",
  commands: "openclaw/plugin-sdk/command-auth-native",
};

/** What is lost without each member. With any one missing, a parent still gets an envelope for every child. */
export const LOSSES = {
  registerTool: "a subagent cannot check its own work with verify_my_work",
  registerAgentToolResultMiddleware:
    "tools that quote a subagent show its bare report, and a subagent that repeats a failure is not warned",
  registerService: "the Python process runs on after the plugin is switched off, until the gateway stops",
  registerCommand: "there is no /verify",
  registerCli: "audit --judge, calibrate and doctor cannot ask OpenClaw's model",
  "runtime.config.current": "the plugin sees a change to OpenClaw's config only after a restart",
  "runtime.agent.session.getSessionEntryAsync":
    "goals are not checked, a finished subagent is not sent back, subagents from before a restart go unverified, " +
    "and the user's messages are not read for rules",
  "runtime.agent.resolveAgentWorkspaceDir": "the files of another agent's subagent are checked only if it has a cwd",
  "runtime.agent.runEmbeddedAgent": "a finished subagent is not sent back; its parent is asked to steer it",
  "runtime.sandbox.resolveWorkspaceAuthority": "no file is checked for an agent whose config has a sandbox",
  "runtime.subagent.getSessionMessages": "the report of a subagent on ACP is unverified",
  "runtime.llm.complete": "the judge is asked only if judge_url is set",
  "runtime.modelConfig.resolveDefaultModelForAgent": "the judge needs llm.allowModelOverride for the default model too",
  "transcripts.appendSessionTranscriptMessageByIdentity": "the envelope comes beside a result, not in its place",
  "transcripts.appendAssistantMirrorMessageByIdentity": "the web chat and the terminal do not show the user's line",
  "transcripts.readSessionTranscriptRawDelta": "the user's messages are not read for rules; /verify rule still works",
  "harness.queueAgentHarnessMessage":
    "a subagent is sent back only once it has ended, and a parent with side effects gets no reminder",
  "outbound.sendDurableMessageBatch": "a cron run that fell short and delivered nothing is named only in the log",
  "commands.resolveCommandAuthorization": "/verify reaches only its own conversation, for the owner too",
};

/** @type {Record<string, string | undefined>} What a member was called in 2026.9. */
const EARLIER_NAMES = { "runtime.agent.session.getSessionEntryAsync": "runtime.agent.session.getSessionEntry" };

export const BARE_REPORTS_SHOW =
  "This OpenClaw does not let the plugin rewrite a request to the model, so a parent may be shown a subagent's " +
  "bare report beside its envelope, even one that is over its budget.";

/**
 * Imports one of OpenClaw's modules, if this version has it. Its members count as missing until this is done.
 * @param {keyof MODULES} name
 */
export async function loadModule(name) {
  state().modules[name] ??= await import(MODULES[name]).catch(() => undefined);
}

/** Imports all of OpenClaw's modules that the plugin uses. */
export async function loadModules() {
  for (const name of Object.keys(MODULES)) await loadModule(/** @type {keyof MODULES} */ (name));
}

/**
 * Returns the function at a dotted path in OpenClaw's API or one of its modules, bound to the object that holds it.
 * Returns undefined if there is none.
 * @param {Api} api
 * @param {string} path
 * @returns {any}
 */
function functionAt(api, path) {
  const steps = path.split(".");
  const name = steps.pop() ?? "";
  /** @type {any} */
  let owner = Object.hasOwn(MODULES, steps[0] ?? "") ? state().modules : api;
  for (const step of steps) owner = owner?.[step];
  return typeof owner?.[name] === "function" ? owner[name].bind(owner) : undefined;
}

/**
 * Returns a function of OpenClaw's API, under its present name or an earlier one. Returns undefined if this version
 * lacks it.
 * @template {keyof typeof LOSSES} Path
 * @param {Path} path
 * @param {Api} [api]
 * @returns {At<Api, Path> | undefined}
 */
export function member(path, api = state().api) {
  const found = functionAt(api, path);
  const earlierName = EARLIER_NAMES[path];
  if (found || !earlierName) return found;
  return functionAt(api, earlierName);
}

/**
 * Returns a sentence for each member of the API that this OpenClaw lacks, which says what the user loses by that.
 * @param {Api} api
 */
export function describeLosses(api) {
  const missing = Object.entries(LOSSES).filter(([path]) => !member(/** @type {keyof LOSSES} */ (path), api));
  return missing.map(([path, loss]) => `This OpenClaw has no ${path}, so ${loss}.`);
}

/**
 * Returns the name of a permission that the plugin lacks, and without which OpenClaw drops the hooks that matter.
 * @param {Api} api
 * @param {string} pluginId
 */
export function missingPermission(api, pluginId) {
  /** @type {Record<string, unknown>} */
  const hooks = api.config.plugins?.entries?.[pluginId]?.hooks ?? {};
  if (hooks.allowConversationAccess !== true) return "allowConversationAccess";
  // The second is the later name of the first.
  return ["allowPromptInjection", "allowPromptModification"].find((name) => hooks[name] === false);
}

/**
 * Returns OpenClaw's function that registers text transforms, or undefined on a version from after October 2026.
 * @param {Api} api
 */
export function textTransformsOf(api) {
  return functionAt(api, "registerTextTransforms");
}

/**
 * Registers a hook that came only after text transforms were removed. An earlier OpenClaw would warn of an unknown
 * hook, so there nothing is registered.
 * @param {Api} api
 * @param {string} name
 * @param {Function} hook
 */
export function onLaterHook(api, name, hook) {
  if (!textTransformsOf(api)) api.on(/** @type {any} */ (name), /** @type {any} */ (hook));
}

/**
 * Has `onStop` called with each session that a person stops, on versions that have the `run_stopped` hook.
 * A stopped child is then judged at once, as interrupted, and no retry is advised.
 * @param {Api} api
 * @param {(session: string) => void} onStop
 */
export function watchStops(api, onStop) {
  onLaterHook(api, "run_stopped", (/** @type {{sessions: {sessionKey: string}[]}} */ { sessions }) => {
    for (const { sessionKey } of sessions) onStop(sessionKey);
  });
}

/**
 * Returns OpenClaw's own records of a parent's children, which it kept until it removed tasks. Nothing is lost without
 * them, since the `subagents` tool then names each child's session.
 * @param {string} parent
 * @returns {Promise<{id: string, status: string, runId?: string, childSessionKey?: string}[]>}
 */
export async function childTasksOf(parent) {
  const bindSession = functionAt(state().api, "runtime.tasks.async.runs.bindSession");
  /** @type {any[]} */
  const tasks = (await bindSession?.({ sessionKey: parent }).list().catch(warn)) ?? [];
  // Other tasks, such as an image being made, name the parent itself as their child.
  return tasks.filter((task) => task.runtime === "subagent" || task.runtime === "acp");
}

/**
 * Returns a table that OpenClaw shares among its own modules, and does not promise to plugins.
 * @param {string} name
 */
function internalTable(name) {
  return /** @type {Record<symbol, any>} */ (globalThis)[Symbol.for(`openclaw.${name}`)];
}

/**
 * Returns the tools of the MCP servers that a session has started, or undefined if OpenClaw's table cannot be read.
 * @param {string} sessionKey
 * @returns {{safeServerName: string, toolName: string}[] | undefined}
 */
export function mcpCatalogOf(sessionKey) {
  const read = () => internalTable("sessionMcpRuntimeManager")?.peekSession({ sessionKey })?.peekCatalog()?.tools;
  return guarded(read)();
}

/**
 * Returns the tools that plugins have added, which a child may have too, or none if OpenClaw's table cannot be read.
 * @returns {string[]}
 */
export function pluginToolNames() {
  const read = () => {
    /** @type {{names: string[]}[]} */
    const tools = internalTable("pluginRegistryState")?.activeRegistry?.tools ?? [];
    return tools.flatMap((tool) => tool.names);
  };
  return guarded(read)() ?? [];
}

/**
 * Returns the rows in a result of the `subagents` tool, which are tasks in 2026.9 and runs later.
 * @param {Record<string, any>} details
 * @returns {any[] | undefined}
 */
export function subagentRowsIn(details) {
  return details.tasks ?? details.runs;
}

/**
 * Returns the status of a row from the `subagents` tool. A task's status says how it ended. A run's says only that it
 * did, and its outcome says how.
 * @param {Record<string, any>} row
 * @returns {string}
 */
export function statusOfRow(row) {
  if (row.status !== "terminal") return row.status;
  return row.outcome?.status ?? "ok";
}
