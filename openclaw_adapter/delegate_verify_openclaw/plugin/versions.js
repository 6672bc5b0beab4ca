// What differs between versions of OpenClaw. Every member of its API that the plugin could lack is looked up here.
import { state, warn } from "./state.js";

/** @typedef {import("./state.js").Api} Api */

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
  registerTool: "a child cannot check its own work with verify_my_work",
  registerAgentToolResultMiddleware:
    "tools that quote a child show its bare report, and a child that repeats a failure is not warned",
  registerService: "the Python process runs on after the plugin is switched off, until the gateway stops",
  registerCommand: "there is no /verify",
  registerCli: "audit --judge, calibrate and doctor cannot ask OpenClaw's model",
  "runtime.config.current": "the plugin sees a change to OpenClaw's config only after a restart",
  "runtime.agent.session.getSessionEntryAsync":
    "goals are not checked, a finished child is not sent back, children from before a restart go unverified, and the " +
    "user's messages are not read for rules",
  "runtime.agent.resolveAgentWorkspaceDir": "the files of another agent's child are checked only if it is given a cwd",
  "runtime.agent.runEmbeddedAgent": "a finished child is not sent back; its parent is asked to steer it",
  "runtime.sandbox.resolveWorkspaceAuthority": "no file is checked for an agent whose config has a sandbox",
  "runtime.subagent.getSessionMessages": "the report of a child on ACP is unverified",
  "runtime.llm.complete": "the judge is asked only if judge_url is set",
  "runtime.modelConfig.resolveDefaultModelForAgent": "the judge needs llm.allowModelOverride for the default model too",
  "transcripts.appendSessionTranscriptMessageByIdentity": "the envelope comes beside a result, not in its place",
  "transcripts.appendAssistantMirrorMessageByIdentity": "the web chat and the terminal do not show the user's line",
  "transcripts.readSessionTranscriptRawDelta": "the user's messages are not read for rules; /verify rule still works",
  "harness.queueAgentHarnessMessage":
    "a child is sent back only once it has ended, and a parent with side effects gets no reminder",
  "outbound.sendDurableMessageBatch": "a cron run that fell short and delivered nothing is named only in the log",
  "commands.resolveCommandAuthorization": "/verify reaches only its own conversation, for the owner too",
};

/** What a member was called in 2026.9. @type {Record<string, string | undefined>} */
const EARLIER_NAMES = { "runtime.agent.session.getSessionEntryAsync": "runtime.agent.session.getSessionEntry" };

export const BARE_REPORTS_SHOW =
  "This OpenClaw does not let the plugin rewrite a request to the model, so a parent may be shown a child's bare " +
  "report beside its envelope, even one that is over its budget.";

/** A module's members count as missing until this is done. @param {keyof MODULES} name */
export async function loadModule(name) {
  state().modules[name] ??= await import(MODULES[name]).catch(() => undefined);
}

export async function loadModules() {
  for (const name of Object.keys(MODULES)) await loadModule(/** @type {keyof MODULES} */ (name));
}

/** @param {Api} api @param {string} path @returns {any} */
function functionAt(api, path) {
  const names = path.split(".");
  const name = names.pop() ?? "";
  /** @type {any} */
  let owner = Object.hasOwn(MODULES, names[0] ?? "") ? state().modules : api;
  for (const step of names) owner = owner?.[step];
  return typeof owner?.[name] === "function" ? owner[name].bind(owner) : undefined;
}

/**
 * A function of OpenClaw's, or undefined if this version lacks it.
 * @template {keyof typeof LOSSES} Path
 * @param {Path} path @param {Api} [api]
 * @returns {At<Api, Path> | undefined}
 */
export function member(path, api = state().api) {
  const earlier = EARLIER_NAMES[path];
  return functionAt(api, path) ?? (earlier && functionAt(api, earlier));
}

/** One sentence for each member that is missing. @param {Api} api */
export function lossesOf(api) {
  const missing = Object.entries(LOSSES).filter(([path]) => !member(/** @type {keyof LOSSES} */ (path), api));
  return missing.map(([path, loss]) => `This OpenClaw has no ${path}, so ${loss}.`);
}

/** The permission without which OpenClaw drops the hooks that matter. @param {Api} api @param {string} id */
export function missingPermission(api, id) {
  /** @type {Record<string, unknown>} */
  const hooks = api.config.plugins?.entries?.[id]?.hooks ?? {};
  if (hooks.allowConversationAccess !== true) return "allowConversationAccess";
  // The second is the later name of the first.
  return ["allowPromptInjection", "allowPromptModification"].find((name) => hooks[name] === false);
}

/** Text transforms went in October 2026, before the two hooks below came. @param {Api} api */
export const hasTextTransforms = (api) => Boolean(functionAt(api, "registerTextTransforms"));

/** OpenClaw warns of a hook that it does not know. @param {Api} api @param {string} name @param {Function} hook */
function onLaterHook(api, name, hook) {
  if (!hasTextTransforms(api)) api.on(/** @type {any} */ (name), /** @type {any} */ (hook));
}

/** Has `note` called with each session that a person stops. @param {Api} api @param {(session: string) => void} note */
export function watchStops(api, note) {
  onLaterHook(api, "run_stopped", (/** @type {{sessions: {sessionKey: string}[]}} */ { sessions }) => {
    for (const { sessionKey } of sessions) note(sessionKey);
  });
}

/** A change to any of these fails the request. */
const PROTECTED_FIELDS = new Set(
  "tools tool_choice toolConfig functions function_call model access_programs".split(" "),
);

/** A provider may have signed what its model wrote, and OpenClaw quotes no child there. @param {any} item */
const isModelsOwn = (item) => item.role === "assistant" || item.role === "model" || item.type === "reasoning";

/**
 * Each provider's request has a shape of its own, so every text in it is rewritten. What is unchanged is not copied.
 * @param {any} value @param {(text: string) => string} rewrite @returns {unknown}
 */
function rewritten(value, rewrite) {
  if (typeof value === "string") return rewrite(value);
  const isPlainObject = Object.prototype.toString.call(value) === "[object Object]";
  if (!Array.isArray(value) && (!isPlainObject || isModelsOwn(value))) return value;
  let copy;
  for (const [key, inner] of Object.entries(value)) {
    const changed = PROTECTED_FIELDS.has(key) ? inner : rewritten(inner, rewrite);
    if (Object.is(changed, inner)) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...value };
    copy[key] = changed;
  }
  return copy ?? value;
}

/** A throw would fail a request, or cost a child its brief. @template Result @param {() => Result} attempt */
function unlessItThrows(attempt) {
  try {
    return attempt();
  } catch (error) {
    warn(error);
    return undefined;
  }
}

/**
 * Has `rewrite` applied to every text on its way to a model, if OpenClaw allows that.
 * @param {Api} api @param {(text: string) => string} rewrite
 */
export function rewriteRequests(api, rewrite) {
  // A transform is only a pattern and a fixed replacement. Used as a plain pattern, this one matches nothing.
  class Rewriter extends RegExp {
    /** @param {string} text */
    [Symbol.replace](text) {
      return unlessItThrows(() => rewrite(text)) ?? text;
    }
  }
  functionAt(api, "registerTextTransforms")?.({ input: [{ from: new Rewriter("(?!)"), to: "" }] });
  // OpenClaw drops this hook silently if it lacks the permission, so only a call shows that it works.
  if (api.registrationMode === "full") state().rewritesRequests = hasTextTransforms(api);
  onLaterHook(api, "before_model_request", (/** @type {{payload: unknown}} */ event) =>
    unlessItThrows(() => {
      state().rewritesRequests = true;
      const payload = rewritten(event.payload, rewrite);
      return payload === event.payload ? undefined : { payload };
    }),
  );
}

/**
 * The record of a parent's children that OpenClaw kept until it removed tasks. Nothing is lost without it, since the
 * `subagents` tool then names each child's session.
 * @param {string} parent @returns {Promise<{id: string, status: string, runId?: string, childSessionKey?: string}[]>}
 */
export async function tasksOf(parent) {
  const bindSession = functionAt(state().api, "runtime.tasks.async.runs.bindSession");
  /** @type {any[]} */
  const tasks = (await bindSession?.({ sessionKey: parent }).list().catch(warn)) ?? [];
  // Other tasks, such as an image being made, name the parent itself as their child.
  return tasks.filter((task) => task.runtime === "subagent" || task.runtime === "acp");
}

/** A table that OpenClaw shares among its own modules, and does not promise to plugins. @param {string} name */
const internal = (name) => /** @type {Record<symbol, any>} */ (globalThis)[Symbol.for(`openclaw.${name}`)];

/**
 * The tools of the MCP servers that a session has started.
 * @param {string} sessionKey @returns {{safeServerName: string, toolName: string}[] | undefined}
 */
export const mcpCatalogOf = (sessionKey) =>
  unlessItThrows(() => internal("sessionMcpRuntimeManager")?.peekSession({ sessionKey })?.peekCatalog()?.tools);

/** @returns {string[]} */
export function pluginToolNames() {
  const tools = () => internal("pluginRegistryState")?.activeRegistry?.tools ?? [];
  return unlessItThrows(() => tools().flatMap((/** @type {{names: string[]}} */ tool) => tool.names)) ?? [];
}

/** The rows of a result of the `subagents` tool. @param {Record<string, any>} details @returns {any[] | undefined} */
export const subagentRowsIn = (details) => details.tasks ?? details.runs;

/** A task's status says how it ended. A run's says only that it did. @param {Record<string, any>} row */
export const statusOf = (row) => (row.status === "terminal" ? (row.outcome?.status ?? "ok") : row.status);
