// The plugin's shared state. OpenClaw evaluates these modules several times in one process, so it is kept on
// globalThis.
import { randomUUID } from "node:crypto";
import { messageOf } from "./errors.js";
import launch from "./launch.js";
import { Python } from "./python.js";

/** @import { Api, Child, Job, Parent } from "./types.js" */

export const PLUGIN_ID = "delegate-verify";
// A gateway can restart within its process, and must not go on with the Python of an earlier install.
export const STATE_KEY = Symbol.for(`delegate-verify ${launch.version} ${launch.python}`);
const globals = /** @type {Record<symbol, ReturnType<typeof createState>>} */ (globalThis);

/**
 * Returns the state of a plugin that has seen nothing yet.
 * @param {Api} api
 */
function createState(api) {
  return {
    api,
    python: new Python({ python: launch.python, env: launch.env, warn }),
    startedAt: Date.now(),
    /** @type {string | undefined} The guide for parents, as Python last gave it. It is empty in observe mode. */
    guide: undefined,
    /** @type {Set<string>} The sessions under `/verify off`. */
    switchedOff: new Set(),
    /** @type {string[]} What is watched beside delegations: goals, cron or turns. */
    scopes: [],
    /** @type {Set<Child>} Oldest first. */
    children: new Set(),
    /** @type {Map<string, Child>} */
    childrenBySession: new Map(),
    /** @type {Map<string, Child>} The children whose spawn call has not returned, by the call's id. */
    spawning: new Map(),
    /** @type {Map<string, Parent>} By session. */
    parents: new Map(),
    /** @type {Map<string, Job>} By job id. */
    jobs: new Map(),
    /** @type {Map<string, Promise<unknown>>} The readings of a goal that are under way, by session. */
    goalSyncs: new Map(),
    /** @type {Map<string, string>} By agent id. */
    workspaces: new Map(),
    /** @type {Map<string, string>} The `provider/model` of each session's latest request. */
    models: new Map(),
    /** @type {Map<string, import("./typed.js").Inbound>} By session and message id. */
    inbound: new Map(),
    /** @type {Map<string, true>} The digests of the latest messages from the gateway's clients. */
    typedDigests: new Map(),
    /** @type {Map<string, Promise<import("./hearing.js").Conversation | void>>} By session. */
    conversations: new Map(),
    /** @type {Record<string, unknown>} Those of OpenClaw's modules that have loaded. */
    modules: {},
    /** True if text can be changed on its way to a model. */
    rewritesRequests: false,
    hasWarnedOfBareReports: false,
    /** Text between two of these marks is cut on its way to the model. No model can guess the mark. */
    cutMark: `[bare report ${randomUUID()}]`,
    /** @type {Function | undefined} Runs a function in the async context of the gateway's first start. */
    runInStartContext: undefined,
    /** @type {NodeJS.Timeout | undefined} */
    stopTimer: undefined,
  };
}

/** Returns the state that all copies of the plugin in this process share. */
export function state() {
  return /** @type {ReturnType<typeof createState>} */ (globals[STATE_KEY]);
}

/**
 * Creates the shared state if need be, and takes the API and the config of this registration. OpenClaw registers
 * the plugin several times, and only a `full` registration has a working runtime, so no other replaces an earlier API.
 * @param {Api} api
 */
export function adoptApi(api) {
  if (globals[STATE_KEY] && api.registrationMode !== "full") return;
  globals[STATE_KEY] ??= createState(api);
  state().api = api;
  state().python.configure(api.pluginConfig ?? {});
}

/**
 * Writes a warning to the gateway's log. It never throws, since every hook hands its errors here.
 * @param {unknown} problem
 */
export function warn(problem) {
  try {
    state().api.logger.warn(`delegate-verify: ${messageOf(problem)}`);
  } catch {
    // There is nowhere left to report it.
  }
}

/**
 * Wraps a function so that it logs an error and returns undefined instead of throwing or rejecting. A hook that
 * throws blocks the tool or fails the request, and middleware that throws destroys the tool's result.
 * @template {unknown[]} Args
 * @template Result
 * @param {(...args: Args) => Result} action
 * @returns {(...args: Args) => Result | undefined}
 */
export function guarded(action) {
  return (...args) => {
    try {
      const result = action(...args);
      return result instanceof Promise ? /** @type {Result} */ (result.catch(warn)) : result;
    } catch (error) {
      warn(error);
      return undefined;
    }
  };
}

/**
 * Stores a value in a map, and drops the oldest entry once the map is over `maxSize`.
 * @template Value
 * @param {Map<string, Value>} map
 * @param {string} key
 * @param {Value} value
 */
export function setBounded(map, key, value, maxSize = 1_000) {
  map.delete(key);
  map.set(key, value);
  const [oldest = ""] = map.keys();
  if (map.size > maxSize) map.delete(oldest);
}

/** True if the plugin is probably not in observe mode. This is the best guess for when Python cannot be asked. */
export function seemsEnforcing() {
  const { guide, api } = state();
  if (guide === undefined) return api.pluginConfig?.mode !== "observe";
  return guide !== "";
}
