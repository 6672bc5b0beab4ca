// What the user is told, such as the one-line verdict for a non-success. OpenClaw has several ways of showing a reply.
import { stubOf } from "./child.js";
import { followGoal } from "./goal.js";
import { appendForUser, entryOf, isQuoteOf, isSameChat } from "./host.js";
import { ASIDE_MS } from "./parent.js";
import { awaitsChildren, childrenOf, ownWorkAt, release, servingChildAt, state, tellUser, warn } from "./state.js";

/** @typedef {import("./state.js").Child} Child */

/**
 * Python gives each line once: a verdict that fell short, or news of the judge, which may follow a success too.
 * @param {string} session @returns {Promise<string | undefined>}
 */
export const freshLines = (session) => state().python.call("notice", { parent: session }, ASIDE_MS).catch(warn);

/** @param {string} session @returns {Promise<string | undefined>} */
async function noticeFor(session) {
  if (servingChildAt(session)) return undefined;
  const hasCheckedWork = childrenOf(session).some((child) => child.verdict) || ownWorkAt(session)?.isBegun;
  if (hasCheckedWork) tellUser(session, await freshLines(session));
  // Python knows nothing of the verdicts given while it was down.
  for (const { verdict, enforced } of childrenOf(session)) {
    if (!enforced || !verdict?.isUntold) continue;
    verdict.isUntold = false;
    tellUser(session, verdict.line);
  }
  return takeUnsent(session);
}

/** @param {string} session */
function takeUnsent(session) {
  const parent = state().parents.get(session);
  const notice = parent?.notice;
  delete parent?.notice;
  release(session);
  return notice;
}

/**
 * A notice is kept until it is seen to go out, because a later plugin may replace or cancel the message.
 * @param {{content: string, success: boolean}} event @param {{sessionKey?: string}} context
 */
export function noteSent({ content, success }, { sessionKey = "" }) {
  const notice = state().parents.get(sessionKey)?.notice;
  if (notice && success && content.includes(notice)) takeUnsent(sessionKey);
}

/**
 * With `visibleReplies: "message_tool"`, what the agent sends to its own chat is its reply.
 * @param {Record<string, any>} params of a `message` call @param {{sessionKey?: string, channelId?: string}} context
 */
export function noteMessageCall({ action, message, target, to = target }, { sessionKey = "", channelId = "" }) {
  const parent = state().parents.get(sessionKey);
  if (!parent || action !== "send" || typeof message !== "string" || (to && !isSameChat(to, channelId))) return;
  parent.replying = message;
  if (parent.own) parent.own.sent = message;
}

/** @param {string | undefined} channel */
const isWebChat = (channel) => !channel || channel === "webchat";

/** @param {string | undefined} text @param {string} notice */
export const followedBy = (text, notice) => `${text ?? ""}\n\n${notice}`.trim();

/** @param {Child} child @param {string} line */
const isEnvelopeOf = ({ verdict }, line) => line.startsWith('{"status":') && line.includes(`"id":"${verdict?.id}"`);

/** Whether OpenClaw is passing on this child's result as it is. @param {Child} child @param {string} text */
export const standsFor = (child, text) =>
  text.includes(stubOf(child)) ||
  isEnvelopeOf(child, text) ||
  [child.turn.report, child.turn.earlierReport ?? ""].some((report) => isQuoteOf(report, text));

/**
 * When a parent gives no reply, OpenClaw sends the user its child's result. An envelope or a stub is not for a person.
 * @param {string} text @param {Child[]} children
 */
export function inPlainWords(text, children) {
  let plain = text;
  for (const child of children) {
    const { verdict, turn, enforced } = child;
    if (!enforced || !verdict) continue;
    const words = turn.report || JSON.parse(verdict.json).result?.summary || verdict.line;
    plain = plain.replace(/^.+$/gm, (line) => (isEnvelopeOf(child, line) ? words : line));
    plain = plain.replace(stubOf(child), () => words);
    if (turn.earlierReport?.trim() === plain.trim()) plain = words;
  }
  return plain;
}

/**
 * A reply to a message or a command.
 * @template {{text?: string}} Payload
 * @param {{payload: Payload, kind: string, channel?: string, sessionKey?: string}} event
 */
export async function noticeInReply({ payload, kind, channel, sessionKey = "" }) {
  const parent = state().parents.get(sessionKey);
  if (!parent || kind !== "final") return undefined;
  if (parent.hasty?.isCorrected && payload.text?.trim() === parent.hasty.text.trim()) {
    delete parent.hasty;
    return { cancel: true, reason: "the agent corrected this answer" };
  }
  // This may be the answer to `/goal complete`, which starts no run, and so has no transcript to add to.
  const hadGoal = Boolean(ownWorkAt(sessionKey)?.goalId);
  if (hadGoal) await followGoal(sessionKey);
  const notice = isWebChat(channel) ? hadGoal && takeUnsent(sessionKey) : await noticeFor(sessionKey);
  return notice ? { payload: { ...payload, text: followedBy(payload.text, notice) } } : undefined;
}

/**
 * A reply to a child's announcement, or by the message tool. What else a parent sends may be meant for someone else.
 * @param {{content: string}} event @param {{sessionKey?: string}} context
 */
export async function noticeInMessage({ content }, { sessionKey = "" }) {
  const parent = state().parents.get(sessionKey);
  if (!parent || parent.own?.kind === "cron") return undefined;
  const text = inPlainWords(content, childrenOf(sessionKey));
  const isReply = parent.isIdle || text !== content || isQuoteOf(parent.replying ?? "", content);
  const notice = isReply ? await noticeFor(sessionKey) : undefined;
  tellUser(sessionKey, notice);
  return notice || text !== content ? { content: notice ? followedBy(text, notice) : text } : undefined;
}

/** The web chat and the terminal show the transcript. @param {import("./host.js").Run & {channel?: string}} run */
export async function noticeInTranscript(run) {
  const { sessionKey = "", runId = "", channel } = run;
  if (!state().parents.has(sessionKey) || !isWebChat(channel) || awaitsChildren(sessionKey)) return;
  if (ownWorkAt(sessionKey)?.kind === "cron") return;
  if (runId.startsWith("announce:") && (await entryOf(sessionKey))?.delivery?.kind === "external") return;
  const notice = await noticeFor(sessionKey);
  if (notice) await appendForUser(run, notice);
}
