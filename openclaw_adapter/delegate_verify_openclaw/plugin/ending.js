// How a child's turn ends, and how it gets its verdict.
import { closeOpenCalls } from "./calls.js";
import { callCore } from "./core.js";
import { isAnswer, isSilent, textOf } from "./messages.js";
import { ABNORMAL_ENDINGS, endingOf } from "./outcomes.js";
import { CHECK_TIMEOUT_MS } from "./python.js";
import {
  awaitsChildren,
  awaitsVerdict,
  childAt,
  hasReported,
  isInSecondRun,
  isRunning,
  newTurn,
  servingChildAt,
} from "./registry.js";
import { keepReport } from "./report.js";
import { awaitsSecondRun, canCountOnSecondRun } from "./second-run.js";
import { state, warn } from "./state.js";
import { appendAnswer, readLastAnswer } from "./transcripts.js";
import { escapeMarkup, fallbackVerdict } from "./verdicts.js";
import { member } from "./versions.js";

/** @import { Child, Ending, RunContext, Turn } from "./types.js" */

const LEAST_VERDICT_MS = 10_000;
const UNREADABLE = "OpenClaw did not let the plugin read the report, to check or withhold it";

/**
 * Handles a child's final answer, while OpenClaw waits to announce it. Returns the text that sends the child back, if
 * that has to be done by a revision. Otherwise it gets the verdict, and appends the envelope as the answer to announce.
 * @param {Child} child
 * @param {{lastAssistantMessage?: string, messages?: unknown[]}} event
 * @param {RunContext} run
 * @param {boolean} canRevise True if OpenClaw would accept a revision of this run.
 * @returns {Promise<string | undefined>}
 */
export async function finalizeChild(child, { lastAssistantMessage: answer = "", messages = [] }, run, canRevise) {
  const { turn } = child;
  keepReport(child, answer);
  if (awaitsChildren(child.session)) return undefined;
  const deadline = Date.now() + CHECK_TIMEOUT_MS;
  turn.hasAnswered = true;
  await closeOpenCalls(child);
  const revision = child.enforced ? await reviewForRevision(child, canRevise) : undefined;
  if (revision) {
    turn.hasAnswered = false;
    return revision;
  }
  await queueJudging(child, async () => {
    const verdict = await judge(child, "completed", Math.max(deadline - Date.now(), LEAST_VERDICT_MS));
    // After a silent answer OpenClaw announces nothing from the transcript.
    if (!child.enforced || isSilent(answer)) return;
    // A verdict that may yet change stays out of the announcement, which keeps the stub.
    if (awaitsSecondRun(child)) return;
    const isAppended = await appendAnswer(run, verdict.json, messages.findLast(isAnswer));
    child.isAnnounced = isAppended && turn.earlierReport === undefined;
  });
  return undefined;
}

/**
 * Has the core review a child's report, and returns its findings if a revision is the way to send them. A second run
 * is preferred, since a revision erases the answer that it rejects.
 * @param {Child} child
 * @param {boolean} canRevise
 * @returns {Promise<string | undefined>}
 */
async function reviewForRevision(child, canRevise) {
  const params = { report: child.turn.report, session: child.session, complete: Boolean(child.isEmbedded) };
  const findings = await callCore(child, "review", params, CHECK_TIMEOUT_MS).catch(warn);
  if (!findings) return undefined;
  if (canRevise && !(await canCountOnSecondRun(child))) return findings;
  // The findings are not sent now, so they must not use up a repair attempt.
  await callCore(child, "take_back").catch(warn);
  return undefined;
}

/**
 * Notes how an attempt at a child's run ended. OpenClaw may yet retry, so only a person's stop is judged here.
 * @param {import("./outcomes.js").AgentEndEvent} event
 * @param {RunContext} run
 */
export async function noteAttemptEnd(event, { sessionKey }) {
  const child = servingChildAt(sessionKey);
  if (!child) return;
  const lastMessage = event.messages.at(-1);
  if (isAnswer(lastMessage) && !child.turn.judgedAs) keepReport(child, textOf(lastMessage));
  Object.assign(child.turn, { isIdle: true, ...endingOf(event) });
  if (child.turn.isStopped) await ensureVerdict(child, "interrupted");
}

/**
 * Gets the verdict on a child whose run OpenClaw has declared over, unless the news is about an earlier run.
 * @param {string} session
 * @param {{runId?: string, outcome?: string, error?: string}} event
 */
export async function noteRunEnd(session, { runId, outcome, error }) {
  const child = childAt(session);
  if (!child) return;
  countAsideIfAnnounced(child, runId);
  // The news can come after the parent has had the result and asked for more, or after the child was sent back.
  const isInLaterTurn = child.turn.isFollowUp || isInSecondRun(child);
  if (isInLaterTurn && runId !== child.turn.runId) return;
  const ending = ABNORMAL_ENDINGS[outcome ?? ""];
  // A finished child's session is reset or deleted in the course of things, which interrupts nothing.
  const isFinished = hasReported(child) && !isRunning(child);
  if (ending === "interrupted" && isFinished) return;
  child.turn.detail ||= error ?? "";
  await ensureVerdict(child, ending);
}

/**
 * Notes that a person has stopped the child in a session. If its run has yet to end, the verdict waits for that.
 * @param {string} session
 */
export async function noteStop(session) {
  const child = servingChildAt(session);
  if (!child || !awaitsVerdict(child)) return;
  child.turn.isStopped = true;
  if (!isRunning(child)) await ensureVerdict(child, "interrupted");
}

/**
 * Makes a turn that a person began count as work for the parent, if OpenClaw announces it to the parent. It is judged
 * later, with none of its calls on record.
 * @param {Child} child
 * @param {string} [announcedRunIds] Text that holds the id of each run that is being announced.
 */
export function countAsideIfAnnounced(child, announcedRunIds = "") {
  const { isAside, runId } = child.turn;
  if (!isAside || !runId) return;
  if (!announcedRunIds.includes(runId)) return;
  child.turn = newTurn();
  // This tells the core that the record of calls is incomplete.
  child.isEmbedded = false;
}

/**
 * Makes sure that a child's turn, which is over, has a verdict, however it ended. It is safe to call again.
 * @param {Child} child
 * @param {Ending} [reportedEnding] An abnormal ending that OpenClaw has reported from outside the run.
 */
export function ensureVerdict(child, reportedEnding) {
  return queueJudging(child, async () => {
    const { turn, session } = child;
    // The run's clock goes on while the checks and the judge work, which is no fault of the child's.
    const timedOutInChecks = reportedEnding === "timeout" && turn.hasAnswered;
    if (timedOutInChecks) child.isAnnounced = false;
    if (timedOutInChecks && turn.judgedAs) return;
    if (!needsVerdict(turn, reportedEnding)) return;

    const ending = timedOutInChecks ? "completed" : (reportedEnding ?? turn.ending);
    if (!turn.runId && session) await fetchReport(child, session, ending);
    await closeOpenCalls(child);
    // A crash interrupts a child too, but then OpenClaw reports no ending. So this was on purpose.
    if (reportedEnding === "interrupted") await callCore(child, "note_stop").catch(warn);
    await judge(child, ending, CHECK_TIMEOUT_MS);
  });
}

/**
 * True if a turn has to be judged: it has no verdict, or it was judged as completed and has now ended abnormally.
 * @param {Turn} turn
 * @param {Ending} [reportedEnding]
 */
function needsVerdict({ isAside, isPaused, judgedAs }, reportedEnding) {
  if (isAside) return false;
  if (reportedEnding) return !judgedAs || judgedAs === "completed";
  return !judgedAs && !isPaused;
}

/**
 * Takes the report from the transcript, for a child whose harness fired no hook, or marks it as unreadable.
 * @param {Child} child
 * @param {string} session
 * @param {Ending} ending
 */
async function fetchReport(child, session, ending) {
  const answer = await readLastAnswer(session).catch(warn);
  keepReport(child, answer ?? "");
  const lacksReport = ending === "completed" && !child.turn.report;
  child.turn.isUnreadable = lacksReport && answer === undefined;
}

/**
 * Gets the core's verdict on a child's turn, or the fallback if that fails, and stores it as not yet delivered.
 * @param {Child} child
 * @param {Ending} ending
 * @param {number} timeoutMs
 */
async function judge(child, ending, timeoutMs) {
  const { turn } = child;
  const { report, detail } = turn;
  // Without both of these, OpenClaw's own copy of the report can reach the parent.
  const mayLeak = !state().rewritesRequests || !member("registerAgentToolResultMiddleware");
  const params = { report, ending, detail, session: child.session, complete: Boolean(child.isEmbedded) };
  let verdict;
  try {
    if (turn.isUnreadable) throw new Error(UNREADABLE);
    verdict = await callCore(child, "finish", { ...params, may_leak: mayLeak }, timeoutMs);
  } catch (error) {
    warn(error);
    verdict = fallbackVerdict(child, error, report);
  }
  turn.judgedAs = ending;
  child.verdict = escapeMarkup(verdict);
  child.isAnnounced = false;
  child.seenIn = undefined;
  return child.verdict;
}

/**
 * Runs a step once the child's earlier judging is done, since several hooks can report the same ending at once.
 * @param {Child} child
 * @param {() => Promise<void>} step
 */
function queueJudging(child, step) {
  child.judging = child.judging.then(step).catch(warn);
  return child.judging;
}
