// Keeps a run going by queueing a message while its answer is being stored. A moment later OpenClaw would refuse the
// message, so all of this is synchronous, and goes by the checks that run no command and ask no model.
import { callCore } from "./core.js";
import { isEnvelopeOwed, labelledEnvelope } from "./envelopes.js";
import { isAnswer, isSilent, textOf } from "./messages.js";
import { agentAt, awaitsChildren, childrenOf, ensureParent, parentAt, servingChildAt } from "./registry.js";
import { quickReminderFor } from "./reminder.js";
import { keepReport } from "./report.js";
import { state, warn } from "./state.js";
import { member } from "./versions.js";

/** @import { Child, ModelCall } from "./types.js" */

/**
 * Keeps an agent from ending its run on this answer, if there is something that it must be told first: an envelope
 * that it has missed, a reminder of a child's failure, or what is wrong with its own report.
 * @param {any} message The message that is being stored.
 * @param {string} session
 */
export function continueRunIfNeeded(message, session) {
  const agent = agentAt(session);
  const call = agent?.modelCall;
  if (!call) return;
  if (!isAnswer(message) || message.stopReason !== "stop") return;
  agent.modelCall = undefined;
  if (!member("harness.queueAgentHarnessMessage")) return;

  const answer = textOf(message);
  if (queueMissedEnvelopes(session, call, answer)) return;
  if (awaitsChildren(session)) return;
  // With no side effect, the reminder comes later as a revision, which spares the user the first answer.
  const hasSideEffect = agent.lastRunWithSideEffect === call.runId;
  if (hasSideEffect && queueReminder(session, call, answer)) return;
  const child = servingChildAt(session);
  if (child) queueFindings(child, call, answer);
}

/**
 * Queues `text` for an agent that is about to finish, so that it must answer again. Returns false if OpenClaw refuses.
 * @param {ModelCall} call
 * @param {string} text
 */
function queueMessage({ sessionId }, text) {
  return member("harness.queueAgentHarnessMessage")?.(sessionId, text) === true;
}

/**
 * Queues the envelopes of the children whose results a parent has seen only bare, so that it answers again. Its present
 * answer is noted, to be dropped if it is corrected. Returns true if any were queued.
 * @param {string} session
 * @param {ModelCall} call
 * @param {string} answer
 */
function queueMissedEnvelopes(session, call, answer) {
  const missed = childrenOf(session).filter((child) => child.turn.isMentionedToParent && isEnvelopeOwed(child));
  if (missed.length === 0) return false;
  if (!queueMessage(call, missed.map(labelledEnvelope).join("\n\n"))) return false;
  for (const child of missed) child.seenIn = call.runId;
  ensureParent(session).hastyAnswer = { text: answer, isCorrected: false };
  return true;
}

/**
 * Queues the core's reminder for a parent whose answer does not own up to a child's failure. Returns true if it did.
 * @param {string} session
 * @param {ModelCall} call
 * @param {string} answer
 */
function queueReminder(session, call, answer) {
  const reminder = quickReminderFor(session, answer);
  if (!reminder || !queueMessage(call, reminder)) return false;
  ensureParent(session).hastyAnswer = { text: answer, isCorrected: false };
  return true;
}

/**
 * Runs the quick checks on a child's answer, and queues what they find. Findings that come too late or cannot be
 * queued are taken back, so that they cost the child no repair attempt.
 * @param {Child} child
 * @param {ModelCall} call
 * @param {string} answer
 */
function queueFindings(child, call, answer) {
  // With a result still on its way, the child could be faulted for not making a call that it made.
  if (!child.enforced || child.openCalls.size > 0) return;
  keepReport(child, answer);
  const params = { child: child.handle, report: child.turn.report, complete: true, quick: true };
  const findings = state().python.callSync("review", params);
  // Undefined is different: the answer was late.
  const hasPassed = findings === null;
  if (hasPassed) return;
  if (findings && queueMessage(call, findings)) return;
  callCore(child, "take_back").catch(warn);
}

/**
 * Notes that a parent has given a different answer after a queued message, so that the first need not be sent.
 * @param {any} message
 * @param {string} session
 */
export function noteCorrectedAnswer(message, session) {
  const hastyAnswer = parentAt(session)?.hastyAnswer;
  if (!hastyAnswer || !isAnswer(message)) return;
  const text = textOf(message).trim();
  if (!text || isSilent(text)) return;
  if (text !== hastyAnswer.text.trim()) hastyAnswer.isCorrected = true;
}
