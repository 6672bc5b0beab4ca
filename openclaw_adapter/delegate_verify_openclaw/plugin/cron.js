// Cron runs. No turn of the user's follows one, so its lines go out with its delivery, or as a message of their own.
import { setTimeout as delay } from "node:timers/promises";
import { addressOf, isSameChat, sendToChat } from "./chats.js";
import { callCore } from "./core.js";
import { ensureVerdict } from "./ending.js";
import { fetchNewLines, followedByLines, mergeLines, takeFallbackLines } from "./lines.js";
import { isQuoteOf } from "./messages.js";
import { isResultOf, withReportsForPerson } from "./passed-on.js";
import { awaitsChildren, childrenOf, isTurnOver, topLevelRunAt } from "./registry.js";
import { repairChildren } from "./repair.js";
import { state, warn } from "./state.js";
import { beginRun, closeRun, concludeRun, isInScope, openRun } from "./top-level.js";
import { fallbackVerdict } from "./verdicts.js";

/** @import { Chat, Job, RunContext, TopLevelRun } from "./types.js" */

/** The job's id at the start of a cron prompt, as in `[cron:ID Daily digest]`. */
const JOB_ID_IN_PROMPT = /\[cron:(\S+) /;
const CHILD_POLLS = 3_600;
const CHILD_POLL_MS = 1_000;

/**
 * Remembers a cron job when it starts. When it finishes, sends any shortfall that its delivery has not carried.
 * @param {{action: string, jobId: string, job?: any, deliveryStatus?: string}} event
 * @param {{getCron?: () => {list(options: object): Promise<any[]>} | undefined}} context
 */
export async function noteJobChange({ action, jobId, job: details, deliveryStatus }, { getCron }) {
  const { jobs, scopes } = state();
  if (action === "started" && details?.payload?.message) {
    // The task is taken from here because the prompt wraps it in advice that would read as an order to send something.
    const job = /** @type {Job} */ ({ task: details.payload.message });
    jobs.set(jobId, job);
    if (!scopes.includes("cron")) return;
    const storedJobs = await getCron?.()?.list({ includeDisabled: true });
    job.delivery = storedJobs?.find(({ id }) => id === jobId)?.delivery;
  } else if (action === "finished") {
    const job = jobs.get(jobId);
    if (!job) return;
    jobs.delete(jobId);
    await sendUndeliveredShortfall(job, deliveryStatus !== "not-requested").finally(() => closeRun(job.run));
  }
}

/**
 * Begins watching a cron job's run at its first prompt, and notes the chat that it reports to. It does nothing if cron
 * runs are out of scope, or the session's goal is being watched.
 * @param {string} prompt
 * @param {RunContext} context
 */
export async function openCronRun(prompt, { sessionKey = "", jobId, channel, chatId, accountId }) {
  const job = state().jobs.get(jobId ?? JOB_ID_IN_PROMPT.exec(prompt)?.[1] ?? "");
  if (!job || job.run) return;
  if (!isInScope("cron", sessionKey) || topLevelRunAt(sessionKey)?.goalId) return;
  job.run = openRun(sessionKey, "cron", job.task);
  // For a job with no chat, OpenClaw gives the channel's name as the chat's id.
  if (channel && chatId && chatId !== channel) job.chat = { channel, to: chatId, accountId };
  await beginRun(job.run);
}

/**
 * Judges a cron run, after its children have had their verdicts and any second runs. Returns the lines on what fell
 * short or could not be checked, if anything did.
 * @param {TopLevelRun} run
 */
async function judgeCronRun(run) {
  const children = childrenOf(run.session);
  const verdicts = children.map((child) => {
    const hasEnded = child.turn.runId && isTurnOver(child);
    return hasEnded ? ensureVerdict(child) : child.judging;
  });
  await Promise.all(verdicts);
  await repairChildren(children);
  return concludeRun(run).catch((error) => fallbackVerdict(run, error).line);
}

/**
 * If an outgoing message is a cron job's delivery, judges the run and returns the message with the user's lines added.
 * @param {{content: string, to: string}} event
 * @param {{channelId: string}} context
 */
export async function addLinesToDelivery({ content, to }, { channelId }) {
  const job = [...state().jobs.values()].find((candidate) => isDeliveryOf(candidate, content, to));
  if (!job?.run) return undefined;
  const { run } = job;
  job.shortfall = await judgeCronRun(run);
  const lines = mergeLines(job.shortfall, takeFallbackLines(run.session), await fetchNewLines(run.session));
  if (lines) await noteAlarm(run, { channel: channelId, to });
  return { content: followedByLines(withReportsForPerson(content, childrenOf(run.session)), lines) };
}

/**
 * True if a message delivers the result of this job. OpenClaw delivers under the session key of the chat, not of the
 * run, so only the message's text and target can tell.
 * @param {Job} job
 * @param {string} content
 * @param {string} target
 */
function isDeliveryOf({ run, chat, isShortfallDelivered }, content, target) {
  if (!run?.isWatched || isShortfallDelivered) return false;
  if (chat && !isSameChat(chat.to, target)) return false;
  if (awaitsChildren(run.session)) return false;
  return isQuoteOf(run.report, content) || childrenOf(run.session).some((child) => isResultOf(child, content));
}

/**
 * Marks each job whose shortfall is in a message that has gone out, so that it is not sent a second time.
 * @param {{content: string, success: boolean}} event
 */
export function noteShortfallSent({ content, success }) {
  if (!success) return;
  for (const job of state().jobs.values()) {
    if (job.shortfall && content.includes(job.shortfall)) job.isShortfallDelivered = true;
  }
}

/**
 * Sends a finished job's shortfall as a message of its own, if the run stayed silent, sent its own message or ended
 * before its children. With no shortfall nothing is sent, so a receipt never breaks a job's silence. For a job
 * that reports to no chat, the shortfall is only logged.
 * @param {Job} job
 * @param {boolean} wantsDelivery True if the job is set to deliver its result.
 */
async function sendUndeliveredShortfall({ run, chat, delivery, isShortfallDelivered }, wantsDelivery) {
  if (!run?.isWatched || isShortfallDelivered) return;
  for (let polls = 0; polls < CHILD_POLLS && awaitsChildren(run.session); polls++) {
    await delay(CHILD_POLL_MS, undefined, { ref: false });
  }
  const shortfall = mergeLines(await judgeCronRun(run), takeFallbackLines(run.session));
  if (!shortfall) return;
  const title = run.task.split("\n", 1)[0]?.slice(0, 80);
  const text = `The automation "${title}" fell short.\n${mergeLines(shortfall, await fetchNewLines(run.session))}`;
  const speaksInChat = delivery?.mode !== "webhook" && (wantsDelivery || run.sentToChat);
  if (!chat || !speaksInChat) {
    warn(text);
    return;
  }
  // The run knows its chat's id without the prefix that some chat apps need.
  const target = { ...chat, to: delivery?.to ?? chat.to, threadId: delivery?.threadId };
  await noteAlarm(run, target);
  await sendToChat(target, text);
}

/**
 * Tells the core which chat gets a cron run's lines, so that `/verify last` in that chat can show the run.
 * @param {TopLevelRun} run
 * @param {Chat} chat
 */
function noteAlarm(run, { channel, to }) {
  return callCore(run, "note_alarm", { address: addressOf(channel, to) }).catch(warn);
}
