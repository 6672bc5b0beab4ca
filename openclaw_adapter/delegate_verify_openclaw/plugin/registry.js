// The children and parents that the plugin knows, and the questions that many hooks ask about them.
import { randomUUID } from "node:crypto";
import { state } from "./state.js";

/** @import { Child, Parent, Turn, Worker } from "./types.js" */

const MOST_FINISHED_CHILDREN = 200;
const MOST_CHILDREN = 5_000;

/**
 * Returns the record of a child's turn in which nothing has happened yet. Its ending is the default until one is seen.
 * @param {string} [runId]
 * @returns {Turn}
 */
export function newTurn(runId) {
  return { runId, report: "", ending: "completed", detail: "" };
}

/**
 * Registers a new child under its parent, and returns it.
 * @param {Pick<Child, "parent" | "params" | "cwd" | "enforced">} spawn
 */
export function addChild(spawn) {
  /** @type {Child} */
  const child = { ...spawn, handle: randomUUID(), openCalls: new Map(), turn: newTurn(), judging: Promise.resolve() };
  makeRoomForChild();
  state().children.add(child);
  ensureParent(child.parent).children.add(child);
  return child;
}

/** Bounds memory by forgetting the oldest finished child, or the oldest of all if there are far too many. */
function makeRoomForChild() {
  const all = [...state().children];
  const finished = all.filter((child) => hasReported(child) && !isRunning(child));
  if (finished.length >= MOST_FINISHED_CHILDREN) forgetChild(/** @type {Child} */ (finished[0]));
  else if (all.length >= MOST_CHILDREN) forgetChild(/** @type {Child} */ (all[0]));
}

/**
 * Records which session a child runs in, so that later hooks can find the child by their session key.
 * @param {Child} child
 * @param {string} session
 */
export function bindSession(child, session) {
  child.session = session;
  state().childrenBySession.set(session, child);
}

/**
 * Removes a child from the memory of both the plugin and the Python process.
 * @param {Child} child
 */
export function forgetChild(child) {
  const { children, childrenBySession, spawning, python } = state();
  children.delete(child);
  if (child.session && childAt(child.session) === child) childrenBySession.delete(child.session);
  for (const [callId, spawned] of spawning) {
    if (spawned === child) spawning.delete(callId);
  }
  parentAt(child.parent)?.children.delete(child);
  forgetParentIfEmpty(child.parent);
  python.call("forget", { child: child.handle }).catch(() => {});
}

/**
 * Returns the child that runs in a session, if there is one.
 * @param {string | undefined} session
 */
export function childAt(session) {
  return state().childrenBySession.get(session ?? "");
}

/**
 * Returns the child that runs in a session, unless its present turn is not for its parent, as when a person talks
 * to it.
 * @param {string | undefined} session
 */
export function servingChildAt(session) {
  const child = childAt(session);
  return child?.turn.isAside ? undefined : child;
}

/**
 * Returns what is remembered about a session as a parent, if anything is.
 * @param {string | undefined} session
 */
export function parentAt(session) {
  return state().parents.get(session ?? "");
}

/**
 * Returns a session's record as a parent, and creates it if there is none.
 * @param {string} session
 * @returns {Parent}
 */
export function ensureParent(session) {
  const parent = parentAt(session) ?? { children: new Set() };
  state().parents.set(session, parent);
  return parent;
}

/**
 * Drops a session's record once it has no children, no top-level run and no lines waiting for its user.
 * @param {string} session
 */
export function forgetParentIfEmpty(session) {
  const parent = parentAt(session);
  if (!parent || parent.children.size > 0) return;
  if (parent.run || parent.unsentLines) return;
  state().parents.delete(session);
}

/**
 * Returns the children that a session has spawned, oldest first.
 * @param {string | undefined} session
 */
export function childrenOf(session) {
  return [...(parentAt(session)?.children ?? [])];
}

/**
 * Returns the goal, cron run or turn that is open in a session, if there is one.
 * @param {string | undefined} session
 */
export function topLevelRunAt(session) {
  return parentAt(session)?.run;
}

/**
 * Returns the child or the top-level run in a session whose tool calls the core is recording.
 * @param {string | undefined} session
 * @returns {Worker | undefined}
 */
export function workerAt(session) {
  const child = servingChildAt(session);
  if (child) return child;
  const run = topLevelRunAt(session);
  return run?.isWatched ? run : undefined;
}

/**
 * Returns the record of the agent in a session: as a child if it is serving a parent, and otherwise as a parent.
 * @param {string | undefined} session
 */
export function agentAt(session) {
  return servingChildAt(session) ?? parentAt(session);
}

/**
 * True if the child has finished its task at least once, in this process or before a restart.
 * @param {Child} child
 */
export function hasReported(child) {
  return Boolean(child.verdict ?? child.isRecalled);
}

/**
 * True if OpenClaw is in the middle of an attempt at the child's turn.
 * @param {Child} child
 */
export function isRunning(child) {
  return child.turn.isIdle === false;
}

/**
 * True if the child's present turn is a second run, which the plugin started to send it back.
 * @param {Child} child
 */
export function isInSecondRun(child) {
  return child.turn.earlierReport !== undefined;
}

/**
 * True if the child has no verdict yet on its task, or on the follow-up that its parent has sent since.
 * @param {Child} child
 */
export function awaitsVerdict(child) {
  if (!hasReported(child)) return true;
  return Boolean(child.turn.isFollowUp) && !child.turn.judgedAs;
}

/**
 * True if the child's turn has ended and no report is still to come. A child on a harness that fires no hooks has no
 * turn that the plugin saw, and counts as ended.
 * @param {Child} child
 */
export function isTurnOver({ turn, session }) {
  if (turn.isPaused || awaitsChildren(session)) return false;
  return Boolean(turn.isIdle) || !turn.runId;
}

/**
 * True if OpenClaw announces the child's result to its parent. It does not for a collector or a fire-and-forget child.
 * @param {Child} child
 */
export function announces({ params }) {
  return params.collect !== true && params.expectsCompletionMessage !== false;
}

/**
 * True if a child's announcement is still to come to this session. OpenClaw waits neither for a spawn that got no
 * session nor for a paused child.
 * @param {string | undefined} session
 */
export function awaitsChildren(session) {
  return childrenOf(session).some((child) => {
    if (!child.session || child.turn.isPaused) return false;
    return announces(child) && !hasReported(child);
  });
}

/**
 * True if the plugin can rewrite this parent's requests to its model, and so put envelopes in place of bare reports.
 * @param {string} session
 */
export function hasRewrittenRequests(session) {
  return state().rewritesRequests && Boolean(parentAt(session)?.isEmbedded);
}
