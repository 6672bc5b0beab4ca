// A cron run. No turn of the user's follows it, so what fell short has to go out with its delivery, or on its own.
import { setTimeout as delay } from "node:timers/promises";
import { settle } from "./ending.js";
import { isQuoteOf, isSameChat, sendToChat } from "./host.js";
import { followedBy, freshLines, inPlainWords, standsFor } from "./notice.js";
import { begin, close, conclude, covers, open } from "./own.js";
import { isOver } from "./parent.js";
import { sendBackLate } from "./repair.js";
import { awaitsChildren, childrenOf, ownWorkAt, state, uniqueLines, warn } from "./state.js";

const CHILD_POLLS = 3_600;
const CHILD_POLL_MS = 1_000;

/** @typedef {import("./state.js").Job} Job */

/**
 * @param {{action: string, jobId: string, job?: any, deliveryStatus?: string}} event
 * @param {{getCron?: () => {list(options: object): Promise<any[]>} | undefined}} context
 */
export async function noteJob({ action, jobId, job: details, deliveryStatus }, { getCron }) {
  const { jobs } = state();
  if (action === "started" && details?.payload?.message) {
    // The prompt wraps the task in advice on delivery, which would read as an order to send something.
    const job = /** @type {Job} */ ({ task: details.payload.message });
    jobs.set(jobId, job);
    if (!state().scopes.includes("cron")) return;
    job.delivery = (await getCron?.()?.list({ includeDisabled: true }))?.find(({ id }) => id === jobId)?.delivery;
  } else if (action === "finished") {
    const job = jobs.get(jobId);
    jobs.delete(jobId);
    if (job) await finish(job, deliveryStatus !== "not-requested").finally(() => close(job.own));
  }
}

/**
 * @param {string} prompt
 * @param {{sessionKey?: string, jobId?: string, modelId?: string, channel?: string, chatId?: string,
 *   accountId?: string}} run
 */
export async function openCronRun(prompt, { sessionKey = "", jobId, modelId: model, channel, chatId, accountId }) {
  const job = state().jobs.get(jobId ?? /\[cron:(\S+) /.exec(prompt)?.[1] ?? "");
  if (!job || job.own || !covers("cron", sessionKey) || ownWorkAt(sessionKey)?.goalId) return;
  job.own = open(sessionKey, "cron", job.task, { model });
  if (channel && chatId && chatId !== channel) job.chat = { channel, to: chatId, accountId };
  await begin(job.own);
}

/** @param {import("./state.js").OwnWork} own */
async function shortfallOf(own) {
  const children = childrenOf(own.session);
  await Promise.all(children.map((child) => (child.turn.runId && isOver(child) ? settle(child) : child.judging)));
  await sendBackLate(children);
  return conclude(own).catch((error) => `delegate-verify: this run is unverified: ${error.message}`);
}

/**
 * OpenClaw delivers under the key of the chat, not of the run, so the text tells whose it is.
 * @param {{content: string, to: string}} event
 */
export async function noticeInDelivery({ content, to }) {
  const job = [...state().jobs.values()].find(({ own, chat, isTold }) => {
    if (!own?.isBegun || isTold || (chat && !isSameChat(chat.to, to)) || awaitsChildren(own.session)) return false;
    return isQuoteOf(own.report, content) || childrenOf(own.session).some((child) => standsFor(child, content));
  });
  if (!job?.own) return undefined;
  job.shortfall = await shortfallOf(job.own);
  const text = inPlainWords(content, childrenOf(job.own.session));
  const notice = uniqueLines(job.shortfall, await freshLines(job.own.session));
  return { content: notice ? followedBy(text, notice) : text };
}

/** @param {{content: string, success: boolean}} event */
export function noteDelivered({ content, success }) {
  for (const job of state().jobs.values()) job.isTold ||= success && content.includes(job.shortfall ?? "\0");
}

/**
 * For a run that stayed silent, sent its own message, or ended before its children.
 * @param {Job} job @param {boolean} isMeantForChat
 */
async function finish({ own, chat, delivery, isTold }, isMeantForChat) {
  if (!own?.isBegun || isTold) return;
  for (let polls = 0; polls < CHILD_POLLS && awaitsChildren(own.session); polls++) {
    await delay(CHILD_POLL_MS, undefined, { ref: false });
  }
  const shortfall = await shortfallOf(own);
  if (!shortfall) return;
  const notice = uniqueLines(shortfall, await freshLines(own.session));
  const text = `The automation "${own.task.split("\n", 1)[0]?.slice(0, 80)}" fell short.\n${notice}`;
  if (!chat || delivery?.mode === "webhook" || !(isMeantForChat || own.sent)) return warn(text);
  // The run knows its chat's id without the prefix that some chat apps need.
  await sendToChat({ ...chat, to: delivery?.to ?? chat.to, threadId: delivery?.threadId }, text);
}
