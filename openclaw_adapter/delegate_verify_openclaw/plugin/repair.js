// Sending an agent back without OpenClaw's revision, which it refuses after any side effect.
import { randomUUID } from "node:crypto";
import { FOLLOW_UP, keepReport } from "./child.js";
import { settle } from "./ending.js";
import { canQueue, canRunAgain, isAnswer, isSilent, queueMessage, runInSession, textOf } from "./host.js";
import { isOwed, labelled } from "./parent.js";
import { announces, awaitsChildren, childrenOf, newTurn, parentAt, servingChildAt, state, warn } from "./state.js";
import { tell } from "./verifier.js";

/** Leaves time for the checks within the 10 minutes that OpenClaw gives a hook. */
const REPAIR_MS = 420_000;
/** OpenClaw says this only in a child's first run. */
const ROLE =
  "You are a subagent. Do only your task, and contact nobody unless it says so. Your last reply is your report.";

/** @typedef {import("./state.js").Child} Child */

/**
 * A message that is queued while an answer is being stored keeps the run going. A moment later it would be refused, so
 * this is synchronous, and goes by the checks that run no command and ask no model.
 * @param {{message: any}} event @param {{sessionKey?: string}} context
 */
export function sendBackNow({ message }, { sessionKey: session = "" }) {
  const child = servingChildAt(session);
  const agent = child ?? state().parents.get(session);
  const call = agent?.modelCall;
  if (!agent || !call || !isAnswer(message) || message.stopReason !== "stop") return;
  agent.modelCall = undefined;
  if (!canQueue() || giveMissedEnvelopes(session, call, textOf(message)) || awaitsChildren(session)) return;
  // A revision drops the first answer. That spares a user a hasty reply, but a child needs it to correct its report.
  const isReminded = agent.changedThingsIn === call.runId && remind(session, call.sessionId, textOf(message));
  if (child && !isReminded) review(child, call.sessionId, textOf(message));
}

/**
 * A parent must not end its turn on a result whose envelope it has not seen.
 * @param {string} session @param {import("./state.js").ModelCall} call @param {string} answer
 */
function giveMissedEnvelopes(session, { runId, sessionId }, answer) {
  const missed = childrenOf(session).filter((child) => child.turn.isHeardOf && isOwed(child));
  if (missed.length === 0 || !queueMessage(sessionId, missed.map(labelled).join("\n\n"))) return false;
  for (const child of missed) child.seenIn = runId;
  parentAt(session).hasty = { text: answer, isCorrected: false };
  return true;
}

/** @param {string} session @param {string} sessionId @param {string} answer */
function remind(session, sessionId, answer) {
  const parent = state().parents.get(session);
  if (!parent || !childrenOf(session).some((child) => child.enforced && child.verdict)) return false;
  const reminder = state().python.callNow("reminder", { parent: session });
  if (!reminder || !queueMessage(sessionId, reminder)) return false;
  parent.hasty = { text: answer, isCorrected: false };
  return true;
}

/** @param {Child} child @param {string} sessionId @param {string} answer */
function review(child, sessionId, answer) {
  // With a result still on its way, the child could be faulted for a call that it made.
  if (!child.enforced || child.openCalls.size > 0) return;
  keepReport(child, answer);
  const params = { child: child.handle, report: child.turn.report, complete: true, quick: true };
  const findings = state().python.callNow("review", params);
  if (findings === null || (findings && queueMessage(sessionId, findings))) return;
  tell(child, "take_back").catch(warn);
}

/** Notes that a parent has answered anew after its reminder. @param {{message: any}} event @param {string} session */
export function noteCorrection({ message }, session) {
  const hasty = state().parents.get(session)?.hasty;
  const text = hasty && isAnswer(message) ? textOf(message).trim() : "";
  if (hasty && text && !isSilent(text) && text !== hasty.text.trim()) hasty.isCorrected = true;
}

/**
 * Whether this child can count on a second run. That is preferred, since a revision erases the turn that it rejects.
 * @param {Child} child
 */
export async function getsASecondRun(child) {
  const { isEmbedded, params, session = "", turn } = child;
  const isKeptUntilAnnounced = announces(child) && params.cleanup !== "delete" && !turn.isFollowUp;
  return Boolean(isEmbedded) && isKeptUntilAnnounced && (await canRunAgain(session, child));
}

/** Whether a child that has finished can be given another run before its parent hears of it. @param {Child} child */
export function mayGoBack({ enforced, verdict, seenIn, isAnnounced, isEmbedded, turn, params }) {
  // OpenClaw keeps a collector's first structured result whatever follows.
  const canRun = isEmbedded && !params.outputSchema;
  const isFresh = !seenIn && !isAnnounced && !turn.isFollowUp && !turn.isAside && !turn.isLast;
  // A success goes back too, if the judge has asked for one more look.
  const hasReason = Boolean(turn.isDueBack || verdict?.fellShort);
  return enforced && canRun && isFresh && turn.judgedAs === "completed" && hasReason;
}

/**
 * For what only a command or the judge finds. The caller is a hook of the parent's, which waits.
 * @param {Child[]} children
 */
export async function sendBackLate(children) {
  const deadline = Date.now() + REPAIR_MS;
  /** @param {Child} child */
  const repair = async (child) => {
    while (mayGoBack(child) && Date.now() < deadline) await runAgain(child, deadline);
  };
  /** @param {Child} child */
  const start = (child) => repair(child).catch(warn).finally(() => (child.repairing = undefined));
  await Promise.all(children.map((child) => (child.repairing ??= start(child))));
}

/** @param {Child} child @param {number} deadline */
async function runAgain(child, deadline) {
  const { turn: last, session = "" } = child;
  Object.assign(last, { isLast: true, isDueBack: false });
  if (!(await canRunAgain(session, child))) return;
  const prompt = await tell(child, "review", { report: last.report, complete: true }, REPAIR_MS);
  if (!prompt) return;
  const runId = randomUUID();
  // Started from within the parent's prompt hook, the run fires no prompt hook of its own.
  const extraSystemPrompt = [ROLE, await child.brief, FOLLOW_UP].join("\n\n");
  child.turn = { ...newTurn(runId), isIdle: false, earlierReport: last.earlierReport ?? last.report };
  const timeoutMs = Math.max(deadline - Date.now(), 1);
  try {
    const outcome = await runInSession(session, child, { runId, prompt, extraSystemPrompt, timeoutMs });
    await settle(child, outcome?.meta.aborted && !child.turn.judgedAs ? "timeout" : undefined);
  } catch (error) {
    warn(error);
    if (child.turn.isIdle) return settle(child, child.turn.judgedAs ? undefined : "error");
    // It never started, so the first verdict stands.
    child.turn = last;
    await tell(child, "take_back");
  }
}
