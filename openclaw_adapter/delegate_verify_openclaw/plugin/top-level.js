// The top-level agent's own work: a goal, a cron run or a turn. A session has at most one of them at a time.
import { randomUUID } from "node:crypto";
import { closeOpenCalls } from "./calls.js";
import { callCore } from "./core.js";
import { isAnswer, isSilent, textOf } from "./messages.js";
import { describeModel } from "./models.js";
import { endingOf } from "./outcomes.js";
import { CHECK_TIMEOUT_MS } from "./python.js";
import { ensureParent, forgetParentIfEmpty, topLevelRunAt } from "./registry.js";
import { readPlace } from "./sessions.js";
import { state, warn } from "./state.js";

/** @import { TopLevelRun } from "./types.js" */

/**
 * True if the settings have this kind of top-level work checked, and the session is not under `/verify off`.
 * @param {"goals" | "cron" | "turns"} scope
 * @param {string} session
 */
export function isInScope(scope, session) {
  return state().scopes.includes(scope) && !state().switchedOff.has(session);
}

/**
 * Records a top-level run in a session, in place of any earlier one. The core hears of it only at `beginRun`.
 * @param {string} session
 * @param {TopLevelRun["kind"]} kind
 * @param {string} task
 * @param {Partial<TopLevelRun>} [fields]
 */
export function openRun(session, kind, task, fields) {
  closeRun(topLevelRunAt(session));
  /** @type {TopLevelRun} */
  const run = { handle: randomUUID(), session, kind, task, openCalls: new Map(), report: "", ...fields };
  ensureParent(session).run = run;
  return run;
}

/**
 * Has the core begin a top-level run and take its baseline, once. Returns false if the core does not watch the run.
 * @param {TopLevelRun} run
 */
export function beginRun(run) {
  const begin = async () => {
    const { handle, session, kind, task } = run;
    run.beginParams = { child: handle, session, kind, task, place: await readPlace(session) };
    const params = { ...run.beginParams, own_model: await describeModel(session), complete: !run.predatesPlugin };
    run.isWatched = await state().python.call("begin_run", params, CHECK_TIMEOUT_MS);
    return run.isWatched;
  };
  run.beginning ??= begin().catch(warn).then(Boolean);
  return run.beginning;
}

/**
 * Removes a top-level run from the memory of both the plugin and the Python process.
 * @param {TopLevelRun | undefined} run
 */
export function closeRun(run) {
  if (!run) return;
  if (topLevelRunAt(run.session) === run) delete ensureParent(run.session).run;
  forgetParentIfEmpty(run.session);
  if (run.beginning) state().python.call("forget", { child: run.handle }).catch(() => {});
}

/**
 * Has the core judge a top-level run. Returns the lines for the user if the run, or a child of its, fell short.
 * @param {TopLevelRun} run
 * @returns {Promise<string | undefined>}
 */
export async function concludeRun(run) {
  if (!(await beginRun(run))) return undefined;
  await closeOpenCalls(run);
  const { ending = "completed", detail = "" } = run;
  // To say nothing is an answer here, and what the agent sent with the message tool is its reply.
  const hasSpoken = run.report && !isSilent(run.report);
  const report = hasSpoken ? run.report : (run.sentToChat ?? "NO_REPLY");
  return callCore(run, "conclude", { report, ending, detail, complete: Boolean(run.isEmbedded) }, CHECK_TIMEOUT_MS);
}

/**
 * Keeps an agent's answer as the report of the top-level run in its session.
 * @param {any} message
 * @param {string} session
 */
export function noteTopLevelAnswer(message, session) {
  const run = topLevelRunAt(session);
  if (run && isAnswer(message)) run.report = textOf(message).trim();
}

/**
 * Notes how the latest attempt of the top-level run in a session ended.
 * @param {import("./outcomes.js").AgentEndEvent} event
 * @param {string | undefined} session
 */
export function noteTopLevelEnding(event, session) {
  const run = topLevelRunAt(session);
  if (run) Object.assign(run, endingOf(event));
}
