// How a child's turn ends, and the verdict on it.
import { setTimeout as delay } from "node:timers/promises";
import { closeCalls } from "./calls.js";
import { CHECK_MS, keepReport } from "./child.js";
import { appendAnswer, endingOf, ENDINGS, entryOf, isAnswer, isSilent, lastAnswerIn, textOf } from "./host.js";
import { getsASecondRun, mayGoBack } from "./repair.js";
import { awaitsChildren, childAt, hasReported, newTurn, servingChildAt, state, warn } from "./state.js";
import { tagSafe, tell, unverified } from "./verifier.js";
import { member } from "./versions.js";

const END_POLLS = 50;
const END_POLL_MS = 100;

/** @typedef {import("./state.js").Child} Child */
/** @typedef {import("./state.js").Ending} Ending */

/**
 * The child has answered, and OpenClaw waits for this before it announces anything.
 * @param {Child} child
 * @param {{lastAssistantMessage?: string, messages?: unknown[]}} event
 * @param {import("./host.js").Run} run
 * @param {boolean} canRevise
 * @returns {Promise<string | undefined>} text that sends the child back
 */
export async function finalize(child, { lastAssistantMessage: answer = "", messages = [] }, run, canRevise) {
  const { turn } = child;
  keepReport(child, answer);
  if (awaitsChildren(child.session)) return undefined;
  const deadline = Date.now() + CHECK_MS;
  turn.hasAnswered = true;
  await closeCalls(child);
  if (child.enforced) {
    const params = { report: turn.report, session: child.session, complete: Boolean(child.isEmbedded) };
    const findings = await tell(child, "review", params, CHECK_MS).catch(warn);
    if (findings && canRevise && !(await getsASecondRun(child))) {
      turn.hasAnswered = false;
      return findings;
    }
    if (findings) await tell(child, "take_back").catch(warn);
    turn.isDueBack = Boolean(findings);
  }
  await inOrder(child, async () => {
    await judge(child, "completed", Math.max(deadline - Date.now(), 10_000));
    // A verdict that may yet change stays out of the announcement, which keeps the stub.
    turn.isDueBack &&= mayGoBack(child);
    // After a silent answer OpenClaw announces nothing from the transcript.
    if (!child.enforced || !child.verdict || turn.isDueBack || isSilent(answer)) return;
    const isAppended = await appendAnswer(run, child.verdict.json, messages.findLast(isAnswer));
    child.isAnnounced = isAppended && turn.earlierReport === undefined;
  });
  return undefined;
}

/**
 * Fires for every attempt, so OpenClaw may yet retry.
 * @param {{messages: any[], success: boolean, error?: string}} event @param {{sessionKey?: string}} context
 */
export async function noteAttemptEnd(event, { sessionKey }) {
  const child = servingChildAt(sessionKey);
  if (!child) return;
  const last = event.messages.at(-1);
  if (isAnswer(last) && !child.turn.judgedAs) keepReport(child, textOf(last));
  Object.assign(child.turn, { isIdle: true, ...endingOf(event) });
  if (child.turn.isStopped) await settle(child, "interrupted");
}

/** @param {string} session @param {{runId?: string, outcome?: string, error?: string}} event */
export async function noteRunEnd(session, { runId, outcome, error }) {
  const child = childAt(session);
  if (child) noteAnnounced(child, runId);
  // This can come after the parent has had the result and asked for more, or the child was sent back.
  if (child && (child.turn.isFollowUp || child.turn.earlierReport !== undefined) && runId !== child.turn.runId) return;
  const ending = ENDINGS[outcome ?? ""];
  // A finished child's session is reset or deleted in the course of things.
  if (!child || (ending === "interrupted" && hasReported(child) && child.turn.isIdle !== false)) return;
  child.turn.detail ||= error ?? "";
  await settle(child, ending);
}

/** OpenClaw tells of a person's stop before the run has ended, so the verdict may wait. @param {string} session */
export async function noteStop(session) {
  const child = servingChildAt(session);
  if (!child || !awaitsVerdict(child)) return;
  child.turn.isStopped = true;
  if (child.turn.isIdle !== false) await settle(child, "interrupted");
}

/** It has not reported yet, or not on what its parent has asked for since. @param {Child} child */
export const awaitsVerdict = (child) => !hasReported(child) || Boolean(child.turn.isFollowUp && !child.turn.judgedAs);

/**
 * How a run with no verdict went wrong, by its session's status. OpenClaw may skip the hook that tells, or announce a
 * batch before it.
 * @param {Child} child one that is being announced
 */
export async function announcedEnding(child) {
  for (let polls = 0; polls < END_POLLS && awaitsVerdict(child) && !child.turn.isPaused; polls++) {
    const entry = await entryOf(child.session ?? "").catch(warn);
    if (!entry || entry.status === "done") return undefined;
    if (ENDINGS[entry.status]) return ENDINGS[entry.status];
    await delay(END_POLL_MS);
  }
  return undefined;
}

/**
 * OpenClaw can hand the parent a turn that a person began. It is judged then, with none of its calls on record.
 * @param {Child} child @param {string} [runIds] text that holds the id of each run that is announced
 */
export function noteAnnounced(child, runIds = "") {
  const { isAside, runId } = child.turn;
  if (isAside && runId && runIds.includes(runId)) Object.assign(child, { turn: newTurn(), isEmbedded: false });
}

/** Makes sure of a verdict on a turn that is over, however it ended. @param {Child} child @param {Ending} [known] */
export function settle(child, known) {
  return inOrder(child, async () => {
    const { turn, session } = child;
    // The run's clock goes on while the checks and the judge work, which is no fault of the child's.
    const timedOutInChecks = known === "timeout" && turn.hasAnswered;
    if (timedOutInChecks) child.isAnnounced = false;
    const ending = timedOutInChecks ? "completed" : (known ?? turn.ending);
    const isNews = !turn.judgedAs || (turn.judgedAs === "completed" && known !== undefined && !timedOutInChecks);
    if (turn.isAside || !isNews || (turn.isPaused && !known)) return;
    if (!turn.runId && session) await fetchReport(child, session, ending);
    await closeCalls(child);
    // A crash interrupts a child too, but then OpenClaw names no outcome.
    if (known === "interrupted") await tell(child, "note_stop").catch(warn);
    await judge(child, ending, CHECK_MS);
  });
}

/** For a child that fired no hook. @param {Child} child @param {string} session @param {Ending} ending */
async function fetchReport(child, session, ending) {
  const report = await lastAnswerIn(session).catch(warn);
  keepReport(child, report ?? "");
  child.turn.isUnread = report === undefined && ending === "completed" && !child.turn.report;
}

/** @param {Child} child @param {Ending} ending @param {number} deadlineMs */
async function judge(child, ending, deadlineMs) {
  const { turn } = child;
  const { report, detail } = turn;
  const params = { report, ending, detail, session: child.session, complete: Boolean(child.isEmbedded) };
  const mayLeak = !state().rewritesRequests || !member("registerAgentToolResultMiddleware");
  const finishing = turn.isUnread
    ? Promise.reject(new Error("OpenClaw did not let the plugin read the report, to check or withhold it"))
    : tell(child, "finish", { ...params, may_leak: mayLeak }, deadlineMs);
  const verdict = await finishing.catch((error) => {
    warn(error);
    return unverified(child, error);
  });
  turn.judgedAs = ending;
  Object.assign(child, { verdict: tagSafe(verdict), isAnnounced: false, seenIn: undefined });
}

/** @param {Child} child @param {() => Promise<void>} step */
const inOrder = (child, step) => (child.judging = child.judging.then(step).catch(warn));
