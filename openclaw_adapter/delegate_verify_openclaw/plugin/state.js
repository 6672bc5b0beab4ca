// What the plugin remembers. OpenClaw evaluates these modules several times in one process, so it hangs on globalThis.
import { randomUUID } from "node:crypto";
import launch from "./launch.js";
import { Python } from "./python.js";

const MOST_FINISHED = 200;
const MOST_CHILDREN = 5_000;

/** @typedef {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginApi} Api */
/** @typedef {"completed" | "error" | "timeout" | "interrupted"} Ending */
/**
 * @typedef {{id: string, json: string, line: string, fellShort?: boolean, isUntold?: boolean}} Verdict
 * an envelope and its one line
 */
/** @typedef {{runId: string, sessionId: string}} ModelCall one whose answer has not been stored yet */

/**
 * @typedef {object} Watched what is kept of anyone whose tool calls are evidence
 * @property {string} handle its name in the Python process
 * @property {boolean} [isEmbedded] it runs on OpenClaw's own harness, which shows every tool call
 * @property {Map<string, {tool: string, params: any}>} openCalls calls that have no result yet, by id
 * @property {Set<string>} [recordedEarly] calls that OpenClaw has yet to report
 * @property {Promise<string | undefined>} [advice] a note for its next tool result
 * @property {string} [advised] the note that it was given
 * @property {import("./models.js").Model} [sharedModel] its model, as Python was last told
 */

/**
 * @typedef {object} Turn one run of a child, with all its attempts
 * @property {string} [runId]
 * @property {string} report
 * @property {Ending} ending as far as the child's own hooks show it
 * @property {string} detail
 * @property {boolean} [isIdle] no attempt is under way
 * @property {boolean} [isPaused] it yielded to wait for a message, and its report will come in a later turn
 * @property {boolean} [isFollowUp] the parent asked for more after a verdict
 * @property {boolean} [isAside] it does not serve the parent, as when a person talks to the child
 * @property {boolean} [isStopped] a person stopped it
 * @property {boolean} [isUnread] OpenClaw has its report, and gives the plugin no way to read it
 * @property {boolean} [hasAnswered] its answer is in, so any time that passes now is spent on the checks
 * @property {Ending} [judgedAs]
 * @property {boolean} [isHeardOf] its parent was told of its end in a message that could not be given the verdict
 * @property {boolean} [isDueBack] it is to be sent back when its parent is about to hear of it
 * @property {boolean} [isLast] sending it back has been tried
 * @property {string} [earlierReport] set if this turn is the plugin's own sending back
 */

/**
 * @typedef {object} Delegate
 * @property {string} parent
 * @property {Record<string, any>} params of the `sessions_spawn` call
 * @property {string} [cwd]
 * @property {boolean} enforced
 * @property {string} [task] as OpenClaw was given it
 * @property {string} [session]
 * @property {string} [firstRunId]
 * @property {Promise<string>} [brief] settles once the baseline is taken
 * @property {ModelCall} [modelCall]
 * @property {string} [changedThingsIn] the last run in which it had a side effect
 * @property {boolean} [isRecalled] its task was over before this process met it
 * @property {Turn} turn
 * @property {Promise<unknown>} judging
 * @property {Promise<unknown>} [repairing]
 * @property {Verdict} [verdict]
 * @property {boolean} [isAnnounced] OpenClaw's own announcement carries the verdict
 * @property {string} [seenIn] the parent's run that was shown the verdict
 */

/**
 * @typedef {object} TopLevel
 * @property {"goal" | "cron" | "turn"} kind
 * @property {string} session
 * @property {string} task
 * @property {string} report its last answer
 * @property {string} [sent] what it last sent its own chat by the message tool
 * @property {string} [model]
 * @property {string} [runId]
 * @property {unknown[]} [history] the conversation before a turn
 * @property {Ending} [ending]
 * @property {string} [detail]
 * @property {object} [opening] what began it, for a Python process that starts later
 * @property {Promise<boolean>} [begun]
 * @property {boolean} [isBegun]
 * @property {boolean} [isLate] the work started before the plugin did
 * @property {string} [goalId]
 * @property {boolean} [isPaused]
 * @property {boolean} [mayComplete] the model's completion was let through
 */

/** @typedef {Watched & Delegate} Child */
/** @typedef {Watched & TopLevel} OwnWork */
/** @typedef {Child | OwnWork} Worker */
/** @typedef {{channel: string, to: string, accountId?: string, threadId?: string | number}} Chat */
/**
 * @typedef {{task: string, own?: OwnWork, chat?: Chat, delivery?: any, shortfall?: string, isTold?: boolean}} Job
 * a cron job, while it runs
 */

/**
 * @typedef {object} Parent a session with children, with work of its own, or with something to tell its user
 * @property {Set<Child>} children
 * @property {OwnWork} [own]
 * @property {boolean} [isEmbedded] it runs on OpenClaw's own harness, whose requests can be rewritten
 * @property {ModelCall} [modelCall]
 * @property {string} [changedThingsIn]
 * @property {boolean} [isIdle]
 * @property {string} [notice] for the user, and not yet seen to go out
 * @property {string} [replying] what it is sending its own chat by the message tool
 * @property {{text: string, isCorrected: boolean}} [hasty] the answer that its reminder came after
 */

/** @param {Api} api */
function create(api) {
  return {
    api,
    python: new Python({ python: launch.python, env: launch.env, warn }),
    /** What Python last said to tell a parent; empty in observe mode. @type {string | undefined} */
    guide: undefined,
    /** Conversations under `/verify off`. @type {Set<string>} */
    switchedOff: new Set(),
    /** What is watched beside delegations. @type {string[]} */
    scopes: [],
    startedAt: Date.now(),
    /** Sessions whose goal is being read. @type {Map<string, Promise<unknown>>} */
    following: new Map(),
    /** By agent id. @type {Map<string, string>} */
    workspaces: new Map(),
    /** `provider/model` by session, as of its latest request. @type {Map<string, string>} */
    models: new Map(),
    /** By session and message id. @type {Map<string, import("./typed.js").Inbound>} */
    inbound: new Map(),
    /** Of the latest messages from the gateway's clients. @type {Map<string, true>} */
    typedDigests: new Map(),
    /** By session. @type {Map<string, Promise<import("./hearing.js").Conversation | void>>} */
    conversations: new Map(),
    /** By job id. @type {Map<string, Job>} */
    jobs: new Map(),
    /** Those of OpenClaw's modules that have loaded. @type {Record<string, unknown>} */
    modules: {},
    /** Whether text can be changed on its way to a model. */
    rewritesRequests: false,
    hasWarnedOfBareReports: false,
    /** Sets off text that is to be cut on its way to the model. No model can guess it. */
    cutMark: `[bare report ${randomUUID()}]`,
    /** Oldest first. @type {Set<Child>} */
    children: new Set(),
    /** @type {Map<string, Child>} */
    bySession: new Map(),
    /** Spawn calls that have not returned, by tool call id. @type {Map<string, Child>} */
    spawning: new Map(),
    /** @type {Map<string, Parent>} */
    parents: new Map(),
    /** Runs a function as the gateway's start ran the plugin's. @type {Function | undefined} */
    inFirstStart: undefined,
    /** @type {NodeJS.Timeout | undefined} */
    stopping: undefined,
  };
}

// A gateway can restart within its process, and must not go on with the Python of an earlier install.
const KEY = Symbol.for(`delegate-verify ${launch.version} ${launch.python}`);
const shared = /** @type {Record<symbol, ReturnType<typeof create>>} */ (globalThis);

export const state = () => /** @type {ReturnType<typeof create>} */ (shared[KEY]);

/** Only the `full` registration has a working runtime. @param {Api} api */
export function adopt(api) {
  const isFirst = !shared[KEY];
  const current = (shared[KEY] ??= create(api));
  if (isFirst || api.registrationMode === "full") {
    current.api = api;
    current.python.configure(api.pluginConfig ?? {});
  }
}

/** @param {unknown} problem */
export function warn(problem) {
  try {
    state().api.logger.warn(`delegate-verify: ${problem instanceof Error ? problem.message : problem}`);
  } catch {
    // This is what every hook does with its error, and some hooks must never throw.
  }
}

/** Keeps the `most` latest. @template V @param {Map<string, V>} map @param {string} key @param {V} value */
export function remember(map, key, value, most = 1_000) {
  map.delete(key);
  map.set(key, value);
  const [oldest = ""] = map.keys();
  if (map.size > most) map.delete(oldest);
}

/** The best guess for when Python cannot be asked. */
export function seemsEnforcing() {
  const { guide, api } = state();
  return guide === undefined ? api.pluginConfig?.mode !== "observe" : guide !== "";
}

/** @param {string} [runId] @returns {Turn} */
export const newTurn = (runId) => ({ runId, report: "", ending: "completed", detail: "" });

/** @param {Pick<Child, "parent" | "params" | "cwd" | "enforced">} spawn */
export function addChild(spawn) {
  const { children } = state();
  /** @type {Child} */
  const child = { ...spawn, handle: randomUUID(), openCalls: new Map(), turn: newTurn(), judging: Promise.resolve() };
  const finished = [...children].filter((each) => hasReported(each) && each.turn.isIdle !== false);
  const oldest = finished.length >= MOST_FINISHED ? finished : children.size >= MOST_CHILDREN ? children : [];
  const [first] = oldest;
  if (first) forget(first);
  children.add(child);
  parentAt(child.parent).children.add(child);
  return child;
}

/** @param {string} session @returns {Parent} */
export function parentAt(session) {
  const parent = state().parents.get(session) ?? { children: new Set() };
  state().parents.set(session, parent);
  return parent;
}

/** Forgets a session of which nothing is left to remember. @param {string} session */
export function release(session) {
  const parent = state().parents.get(session);
  if (parent?.children.size === 0 && !parent.own && !parent.notice) state().parents.delete(session);
}

/** Keeps lines for the session's next reply. @param {string} session @param {string | undefined} text */
export function tellUser(session, text) {
  if (!text) return;
  const parent = parentAt(session);
  parent.notice = uniqueLines(parent.notice, text);
}

/** @param {...(string | undefined)} texts */
export function uniqueLines(...texts) {
  const lines = texts.flatMap((text) => (text ? text.split("\n") : []));
  return [...new Set(lines)].join("\n");
}

/** @param {string | undefined} session */
export const ownWorkAt = (session) => state().parents.get(session ?? "")?.own;

/** @param {Child} child @param {string} session */
export function bind(child, session) {
  child.session = session;
  state().bySession.set(session, child);
}

/** @param {Child} child */
export function forget(child) {
  const { children, bySession, spawning, parents, python } = state();
  children.delete(child);
  if (child.session && bySession.get(child.session) === child) bySession.delete(child.session);
  for (const [callId, each] of spawning) if (each === child) spawning.delete(callId);
  parents.get(child.parent)?.children.delete(child);
  release(child.parent);
  python.call("forget", { child: child.handle }).catch(() => {});
}

/** @param {string | undefined} session */
export const childAt = (session) => state().bySession.get(session ?? "");

/** The child in this session, unless its turn is none of the parent's business. @param {string | undefined} session */
export function servingChildAt(session) {
  const child = childAt(session);
  return child?.turn.isAside ? undefined : child;
}

/** @param {string | undefined} session */
export const childrenOf = (session) => [...(state().parents.get(session ?? "")?.children ?? [])];

/** Whether the requests of this session's agent are rewritten on their way to the model. @param {string} session */
export const isRewritten = (session) => state().rewritesRequests && Boolean(state().parents.get(session)?.isEmbedded);

/** @param {Child} child */
export const hasReported = (child) => Boolean(child.verdict ?? child.isRecalled);

/** Collectors and fire-and-forget children send their parent no message. @param {Child} child */
export const announces = ({ params }) => params.collect !== true && params.expectsCompletionMessage !== false;

/** OpenClaw waits neither for a spawn that got no session nor for a paused child. @param {Child} child */
const isAwaited = (child) => child.session && announces(child) && !hasReported(child) && !child.turn.isPaused;

/** @param {string | undefined} session */
export const awaitsChildren = (session) => childrenOf(session).some(isAwaited);

/** @param {string | undefined} session @param {boolean} isIdle */
export function noteIdle(session, isIdle) {
  const parent = state().parents.get(session ?? "");
  if (parent) parent.isIdle = isIdle;
  if (parent && !isIdle) delete parent.hasty;
}
