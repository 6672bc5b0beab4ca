// What the plugin does at each step of an agent's run, from its prompt to its end.
import { noteSteering, startTurn } from "./child.js";
import { refreshGuide } from "./conversation.js";
import { openCronRun } from "./cron.js";
import { finalizeChild, noteAttemptEnd } from "./ending.js";
import { noteMentionedChildren, withEnvelopeForFollowUp } from "./envelopes.js";
import { syncGoal, termsFor } from "./goal.js";
import { noteModel } from "./models.js";
import { addLinesToTranscript } from "./notice.js";
import { envelopesForPrompt } from "./parent.js";
import { continueRunIfNeeded, noteCorrectedAnswer } from "./queued.js";
import { recallChild } from "./recall.js";
import { agentAt, childAt, childrenOf, parentAt, servingChildAt } from "./registry.js";
import { reminderFor } from "./reminder.js";
import { holdReport } from "./report.js";
import { withStubsInInnerResult } from "./results.js";
import { noteWorkspace } from "./sessions.js";
import { matchSpawn, taskIn } from "./spawn.js";
import { noteTopLevelAnswer, noteTopLevelEnding } from "./top-level.js";
import { endTurn, openTurn } from "./turns.js";
import { reportModel, reportTurn, reportUsage } from "./usage.js";

/** @import { RunContext } from "./types.js" */
/** @typedef {{prompt: string, currentUserMessage?: string, messages: unknown[]}} PromptEvent */

/**
 * Notes that a run is starting, and returns what to add to its prompt: a child's brief, the guide to delegating, a
 * goal's terms, and the envelopes of finished children.
 * @param {PromptEvent} event
 * @param {RunContext} run
 */
export async function beforePromptBuild(event, run) {
  const { prompt, messages } = event;
  const session = run.sessionKey;
  if (!session) return undefined;
  noteParentIsBusy(session);
  noteModel(session, run.modelProviderId, run.modelId);
  const child = childAt(session) ?? (await matchSpawn(session, prompt)) ?? (await recallChild(session, taskIn(prompt)));
  const brief = child ? await startTurn(child, run, messages) : undefined;
  // Most children never delegate, so they are spared the guide until they do.
  const needsGuide = !servingChildAt(session) || childrenOf(session).length > 0;
  const guide = needsGuide ? await refreshGuide(session) : undefined;
  if (!child) await openTopLevelWork(session, event, run);
  await reportModel(session);
  const systemText = [brief, guide, await termsFor(session)].filter(Boolean).join("\n\n");
  return { appendSystemContext: systemText || undefined, ...(await envelopesForPrompt(prompt, run, messages)) };
}

/**
 * Notes that a parent has started a run, and forgets the replies of its last one.
 * @param {string} session
 */
function noteParentIsBusy(session) {
  const parent = parentAt(session);
  if (!parent) return;
  parent.isIdle = false;
  delete parent.hastyAnswer;
  delete parent.sentToChat;
}

/**
 * Starts watching a top-level agent's goal, cron run or turn, whichever this prompt belongs to.
 * @param {string} session
 * @param {PromptEvent} event
 * @param {RunContext} run
 */
async function openTopLevelWork(session, event, run) {
  await noteWorkspace(run);
  await syncGoal(session);
  if (run.trigger === "cron") await openCronRun(event.prompt, run);
  else openTurn(event, run);
}

/**
 * Notes a request to a model. Only OpenClaw's own harness fires this hook, so it also shows that all of the session's
 * tool calls will be seen. The model can differ from the prompt's, if the run has moved to a fallback.
 * @param {{sessionKey?: string, runId: string, sessionId?: string, provider: string, model: string}} event
 */
export function noteModelCall({ sessionKey = "", runId, sessionId, provider, model }) {
  const parent = parentAt(sessionKey);
  for (const record of [childAt(sessionKey), parent, parent?.run]) {
    if (record) record.isEmbedded = true;
  }
  const agent = agentAt(sessionKey);
  if (agent && sessionId) agent.modelCall = { runId, sessionId };
  noteModel(sessionKey, provider, model);
  reportTurn(sessionKey);
  return reportModel(sessionKey);
}

/**
 * Takes note of a message that is about to be stored, and keeps the run going if it may not end on that message.
 * @param {{message: any}} event
 * @param {{sessionKey?: string}} context
 */
export function observeMessage({ message }, { sessionKey = "" }) {
  noteSteering(message, sessionKey);
  reportUsage(message, sessionKey);
  noteTopLevelAnswer(message, sessionKey);
  noteCorrectedAnswer(message, sessionKey);
  noteMentionedChildren(message, sessionKey);
  continueRunIfNeeded(message, sessionKey);
}

/**
 * Returns the message to store instead of one that holds a child's bare report, or undefined for any other message.
 * @param {{message: any}} event
 * @param {{sessionKey?: string}} context
 */
export function replaceBareReport({ message }, { sessionKey = "" }) {
  const replacement =
    holdReport(message, sessionKey) ?? withEnvelopeForFollowUp(message) ?? withStubsInInnerResult(message, sessionKey);
  return replacement ? { message: replacement } : undefined;
}

/**
 * Checks an agent's final answer. Returns a request for a revision if a parent has to be reminded of a child's failure,
 * or a child has to be sent back in this way. Otherwise a child, or a watched top-level turn, gets its verdict.
 * @param {{lastAssistantMessage?: string, messages?: unknown[]}} event
 * @param {RunContext} run
 */
export async function beforeFinalize(event, run) {
  const { sessionKey: session = "", runId } = run;
  const child = servingChildAt(session);
  const canRevise = agentAt(session)?.lastRunWithSideEffect !== runId;
  const reminder = canRevise ? await reminderFor(session, event.lastAssistantMessage ?? "") : undefined;
  if (reminder) return revisionFor(reminder);
  if (!child) {
    await endTurn(session);
    return undefined;
  }
  const findings = await finalizeChild(child, event, run, canRevise);
  return findings ? revisionFor(findings) : undefined;
}

/**
 * Returns the hook's answer that makes an agent answer again. OpenClaw's own wording tells the model to use no tools
 * unless it is asked to, so it is asked.
 * @param {string} reason
 */
function revisionFor(reason) {
  return { action: /** @type {const} */ ("revise"), reason: `${reason}\nUse tools as needed.` };
}

/**
 * Notes how an attempt at a run ended, and shows a user of the web chat or the terminal any lines that are due.
 * @param {import("./outcomes.js").AgentEndEvent} event
 * @param {RunContext} run
 */
export async function afterAttempt(event, run) {
  noteTopLevelEnding(event, run.sessionKey);
  const parent = parentAt(run.sessionKey);
  if (parent) parent.isIdle = true;
  await noteAttemptEnd(event, run);
  await addLinesToTranscript(run);
}
