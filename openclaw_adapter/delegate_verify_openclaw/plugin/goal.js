// A session's goal. OpenClaw has no hook for goals, so the session is read wherever its goal may have changed.
import { waitForOpenCalls } from "./calls.js";
import { callCore } from "./core.js";
import { fetchNewLines, keepLines } from "./lines.js";
import { CHECK_TIMEOUT_MS } from "./python.js";
import { childAt, topLevelRunAt } from "./registry.js";
import { readSession } from "./sessions.js";
import { state, warn } from "./state.js";
import { beginRun, closeRun, isInScope, openRun } from "./top-level.js";
import { fallbackVerdict } from "./verdicts.js";

/** @import { TopLevelRun } from "./types.js" */
/** @typedef {{id: string, status: string, objective: string, createdAt: number}} Goal */

const DEFAULT_REPORT = "The goal is complete.";
const STOP = "Do not mark the goal as complete. Stop here, and tell the user what is not done.";

/**
 * Brings the core up to date with a session's goal. Calls for the same session run one after another.
 * @param {string} session
 */
export function syncGoal(session) {
  const { goalSyncs, scopes } = state();
  if (!session || childAt(session)) return undefined;
  if (!scopes.includes("goals") && !topLevelRunAt(session)?.goalId) return undefined;
  const sync = Promise.resolve(goalSyncs.get(session))
    .then(() => applyStoredGoal(session))
    .catch(warn)
    .finally(() => {
      if (goalSyncs.get(session) === sync) goalSyncs.delete(session);
    });
  goalSyncs.set(session, sync);
  return sync;
}

/**
 * Gives the core a session's goal as OpenClaw stores it. It stops watching a goal that is over, and watches a new one.
 * @param {string} session
 */
async function applyStoredGoal(session) {
  /** @type {Goal | undefined} */
  const goal = (await readSession(session))?.goal;
  const openGoal = goal?.status === "complete" ? undefined : goal;
  const goalToWatch = isInScope("goals", session) ? openGoal : undefined;
  const earlierRun = topLevelRunAt(session);
  if (earlierRun?.goalId && earlierRun.goalId !== goalToWatch?.id) await endGoalRun(earlierRun, goal);
  await state().python.call("set_goal", { parent: session, text: openGoal?.objective ?? null });
  if (goalToWatch) await watchGoal(session, goalToWatch);
}

/**
 * Makes sure that an open goal has a run that the core watches, unless the session is in a cron run.
 * @param {string} session
 * @param {Goal} goal
 */
async function watchGoal(session, goal) {
  let run = topLevelRunAt(session);
  if (run?.kind === "cron") return;
  if (!run?.goalId) {
    const predatesPlugin = goal.createdAt < state().startedAt;
    run = openRun(session, "goal", goal.objective, { goalId: goal.id, predatesPlugin });
  }
  run.isPaused = goal.status !== "active";
  if (!(await beginRun(run))) closeRun(run);
}

/**
 * Closes the run of a goal that is over, and keeps its lines for the user. If a person completed the goal, they are
 * told what still fails.
 * @param {TopLevelRun} run
 * @param {Goal | undefined} storedGoal The goal that the session has now.
 */
async function endGoalRun(run, storedGoal) {
  const { session } = run;
  const isSameGoal = storedGoal?.id === run.goalId;
  if (run.isWatched) {
    const isCompleted = isSameGoal && storedGoal?.status === "complete";
    // No tool call of the model's completed it, so a person did.
    if (isCompleted && !run.mayComplete) {
      keepLines(session, await callCore(run, "overrule", {}, CHECK_TIMEOUT_MS).catch(warn));
    }
    keepLines(session, await fetchNewLines(session));
  }
  closeRun(run);
  if (!isSameGoal) await state().python.call("set_goal", { parent: session, text: null });
}

/**
 * Returns the terms that a session's watched, unpaused top-level run must meet, for the agent's system prompt.
 * @param {string} session
 * @returns {Promise<string | undefined>}
 */
export async function termsFor(session) {
  const run = topLevelRunAt(session);
  if (!run?.isWatched || run.isPaused) return undefined;
  return callCore(run, "terms").catch(warn);
}

/**
 * Checks the work when the model calls `update_goal` to complete a goal, and blocks the call if the work falls short.
 * If the core cannot be asked, the call goes through and the user is told that the goal is unverified.
 * @param {string} session
 * @param {Record<string, any>} params The arguments of the `update_goal` call.
 */
export async function screenGoalUpdate(session, { status, note }) {
  if (String(status).trim() !== "complete") return undefined;
  await syncGoal(session);
  const run = topLevelRunAt(session);
  if (!run?.goalId) return undefined;
  await waitForOpenCalls(run);
  const hasNote = typeof note === "string" && note.trim() !== "";
  const params = { report: hasNote ? note : DEFAULT_REPORT, complete: Boolean(run.isEmbedded) };
  const answer = await callCore(run, "gate", params, CHECK_TIMEOUT_MS).catch((error) => ({
    notice: fallbackVerdict(run, error).line,
  }));
  keepLines(session, answer.notice);
  const blockReason = answer.needs_the_user ? `${answer.notice}\n${STOP}` : answer.refusal;
  run.mayComplete = !blockReason;
  return blockReason ? { block: true, blockReason } : undefined;
}
