// Gives a parent its children's envelopes at the start of a turn.
import { setTimeout as delay } from "node:timers/promises";
import { ensureVerdict, countAsideIfAnnounced } from "./ending.js";
import { isEnvelopeOwed, presentEnvelopes } from "./envelopes.js";
import { isQuoteOf, textOf } from "./messages.js";
import { ABNORMAL_ENDINGS } from "./outcomes.js";
import { rewriteQuotes } from "./quotes.js";
import { recallChild } from "./recall.js";
import { awaitsVerdict, childrenOf, hasRewrittenRequests, isTurnOver } from "./registry.js";
import { repairChildren } from "./repair.js";
import { readSession } from "./sessions.js";
import { state, warn } from "./state.js";
import { childTasksOf } from "./versions.js";

/** @import { Child, Provenance, RunContext } from "./types.js" */

/** In a result of `sessions_spawn`: `"childSessionKey": "agent:main:subagent:1", "runId": "2"`. */
const SPAWN_RESULT = /"childSessionKey": ?"([^"]+)",\s*"runId": ?"([^"]+)"/g;
const STATUS_POLLS = 50;
const STATUS_POLL_MS = 100;

/**
 * Gets the verdicts on the children that a parent's prompt reports on, after any second runs. Returns the text to add
 * to the prompt, which holds each envelope that the parent needs and would not otherwise see.
 * @param {string} prompt
 * @param {RunContext} run
 * @param {unknown[]} history
 * @returns {Promise<{prependContext?: string, appendContext?: string}>}
 */
export async function envelopesForPrompt(prompt, run, history) {
  const { sessionKey = "", runId = "" } = run;
  const reporting = await findReportingChildren(run, history);
  await Promise.all(reporting.map((child) => judgeReportingChild(child, runId)));
  await repairChildren(reporting);
  await Promise.all(childrenOf(sessionKey).map(judgeIfKilled));

  const visiblePrompt = hasRewrittenRequests(sessionKey) ? rewriteQuotes(prompt) : prompt;
  const missing = [];
  for (const child of childrenOf(sessionKey)) {
    const isReporting = reporting.includes(child);
    if (!hasEnvelopeToShow(child, isReporting)) continue;
    const isInAnnouncement = isReporting && isCarriedByAnnouncement(child, run.inputProvenance);
    // A second attempt at a run starts without the first attempt's prompt.
    const wasInEarlierAttempt = child.seenIn === runId;
    if (isInAnnouncement || visiblePrompt.includes(`"id":"${child.verdict?.id}"`)) child.seenIn = runId;
    else if (isReporting || wasInEarlierAttempt || isEnvelopeOwed(child)) missing.push(child);
  }
  return promptAdditions(prompt, missing, runId);
}

/**
 * True if a child has an envelope that its parent may be shown now. A child that is reporting may have been woken
 * again by its own children, and then its verdict from before that turn counts.
 * @param {Child} child
 * @param {boolean} isReporting True if the parent's prompt reports on this child.
 */
function hasEnvelopeToShow(child, isReporting) {
  if (!child.enforced || !child.verdict) return false;
  if (child.turn.judgedAs) return true;
  return isReporting && !awaitsVerdict(child);
}

/**
 * True if the child's envelope reaches the parent in a single announcement. That can travel beside the prompt, where
 * no hook sees it.
 * @param {Child} child
 * @param {Provenance | undefined} source Where the parent's prompt came from.
 */
function isCarriedByAnnouncement(child, source) {
  if (source?.sourceTool !== "subagent_announce" || !child.isAnnounced) return false;
  return !child.turn.isFollowUp && !child.seenIn;
}

/**
 * Returns the hook's answer that puts these children's envelopes before a prompt. If the prompt is nothing but a
 * child's bare answer to a follow-up, it is also marked to be cut on its way to the model.
 * @param {string} prompt
 * @param {Child[]} children
 * @param {string} runId
 */
function promptAdditions(prompt, children, runId) {
  if (children.length === 0) return {};
  const { rewritesRequests, cutMark } = state();
  const envelopes = presentEnvelopes(children, runId);
  const isBareAnswer = children.some(({ turn }) => turn.isFollowUp && isQuoteOf(turn.report, prompt));
  if (isBareAnswer && rewritesRequests) return { prependContext: envelopes + cutMark, appendContext: cutMark };
  return { prependContext: envelopes };
}

/**
 * Returns the children whose results a parent's run was started to deliver. The run's provenance names one child, and
 * the id of a run that delivers several holds all their run ids.
 * @param {RunContext} run
 * @param {unknown[]} history
 */
async function findReportingChildren({ sessionKey: parent = "", runId = "", inputProvenance }, history) {
  const { kind, sourceSessionKey, sourceTool = "" } = inputProvenance ?? {};
  if (kind !== "inter_session" || !sourceSessionKey) return [];
  if (!sourceTool.startsWith("subagent_") && sourceTool !== "sessions_send") return [];

  const isDelivered = (/** @type {string | undefined} */ id) => (id ? runId.includes(id) : false);
  const sessions = new Set([sourceSessionKey]);
  if (sourceTool === "subagent_settle") {
    for (const spawn of [...spawnResultsIn(history), ...(await childTasksOf(parent))]) {
      if (isDelivered(spawn.runId)) sessions.add(spawn.childSessionKey ?? "");
    }
  }
  await Promise.all([...sessions].map((session) => recallChild(session).catch(warn)));
  return childrenOf(parent).filter(
    ({ session = "", turn, firstRunId }) => sessions.has(session) || isDelivered(turn.runId) || isDelivered(firstRunId),
  );
}

/**
 * Returns the session and the run id of each spawn in a parent's history, which outlasts a restart of the gateway.
 * @param {any[]} history
 */
function spawnResultsIn(history) {
  const toolResults = history.filter((message) => message?.role === "toolResult");
  const matches = toolResults.flatMap((message) => [...textOf(message).matchAll(SPAWN_RESULT)]);
  return matches.map(([, childSessionKey, runId]) => ({ childSessionKey, runId }));
}

/**
 * Waits for the verdict on a child whose result is being delivered, and asks for it if no hook has done so.
 * @param {Child} child
 * @param {string} parentsRunId
 */
async function judgeReportingChild(child, parentsRunId) {
  countAsideIfAnnounced(child, parentsRunId);
  const ending = await waitForAbnormalEnding(child);
  if (ending || isTurnOver(child)) await ensureVerdict(child, ending);
  else await child.judging;
}

/**
 * Returns how the run of a child with no verdict went wrong, by its session's status, or undefined if it did not.
 * OpenClaw may skip the hook that tells, or announce a batch before it, so the status is polled for up to 5 s.
 * @param {Child} child
 */
async function waitForAbnormalEnding(child) {
  for (let polls = 0; polls < STATUS_POLLS; polls++) {
    if (!awaitsVerdict(child) || child.turn.isPaused) break;
    const entry = await readSession(child.session ?? "").catch(warn);
    if (!entry || entry.status === "done") break;
    const ending = ABNORMAL_ENDINGS[entry.status];
    if (ending) return ending;
    await delay(STATUS_POLL_MS);
  }
  return undefined;
}

/**
 * Gets the verdict on a child that a person has stopped. Without the `run_stopped` hook, OpenClaw tells of that late,
 * and only if the parent has yielded, so the session's status is read.
 * @param {Child} child
 */
async function judgeIfKilled(child) {
  const { session, turn } = child;
  const hasEndedUnjudged = turn.isIdle && !turn.judgedAs;
  if (!session || !hasEndedUnjudged) return;
  const entry = await readSession(session).catch(warn);
  if (entry?.status === "killed") await ensureVerdict(child, "interrupted");
}
