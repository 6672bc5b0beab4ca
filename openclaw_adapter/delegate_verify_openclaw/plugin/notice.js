// The one-line verdict that the user sees for a non-success. OpenClaw has three ways of showing a reply.
import { appendForUser, entryOf } from "./host.js";
import { ASIDE_MS } from "./parent.js";
import { awaitsChildren, childrenOf, servingChildAt, state, warn } from "./state.js";

/** @param {string | undefined} parent @returns {Promise<string | undefined>} */
async function noticeFor(parent) {
  if (!childrenOf(parent).some((child) => child.verdict) || servingChildAt(parent)) return undefined;
  const lines = [takeUnsent(parent), await state().python.call("notice", { parent }, ASIDE_MS).catch(warn)];
  // Python knows nothing of the verdicts given while it was down.
  for (const { verdict, enforced } of childrenOf(parent)) {
    if (!enforced || !verdict?.isUntold) continue;
    verdict.isUntold = false;
    lines.push(verdict.line);
  }
  return lines.filter(Boolean).join("\n");
}

/** @param {string | undefined} session */
function takeUnsent(session) {
  const parent = state().parents.get(session ?? "");
  const notice = parent?.notice;
  delete parent?.notice;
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

/** @param {string | undefined} channel */
const isWebChat = (channel) => !channel || channel === "webchat";

/** @param {string | undefined} text @param {string} notice */
const followedBy = (text, notice) => `${text ?? ""}\n\n${notice}`.trim();

/**
 * A reply to a message from a chat app.
 * @template {{text?: string}} Payload
 * @param {{payload: Payload, kind: string, channel?: string, sessionKey?: string}} event
 */
export async function noticeInReply({ payload, kind, channel, sessionKey }) {
  const notice = kind === "final" && !isWebChat(channel) && (await noticeFor(sessionKey));
  return notice ? { payload: { ...payload, text: followedBy(payload.text, notice) } } : undefined;
}

/**
 * A reply to a child's announcement. What a parent sends in the course of a run may be meant for someone else.
 * @param {{content: string}} event @param {{sessionKey?: string}} context
 */
export async function noticeInMessage({ content }, { sessionKey = "" }) {
  const parent = state().parents.get(sessionKey);
  const notice = parent?.isIdle && (await noticeFor(sessionKey));
  if (!notice) return undefined;
  parent.notice = notice;
  return { content: followedBy(content, notice) };
}

/** The web chat and the terminal show the transcript. @param {import("./host.js").Run & {channel?: string}} run */
export async function noticeInTranscript(run) {
  const { sessionKey = "", runId = "", channel } = run;
  if (!state().parents.has(sessionKey) || !isWebChat(channel) || awaitsChildren(sessionKey)) return;
  if (runId.startsWith("announce:") && entryOf(sessionKey)?.delivery?.kind === "external") return;
  const notice = await noticeFor(sessionKey);
  if (notice) await appendForUser(run, notice);
}
