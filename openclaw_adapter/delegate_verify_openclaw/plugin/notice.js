// Shows the user the core's lines. OpenClaw has several ways to show a reply, and each needs its own hook.
import { isSameChat } from "./chats.js";
import { syncGoal } from "./goal.js";
import { followedByLines, keepLines, takeAllLines, takeKeptLines } from "./lines.js";
import { isQuoteOf } from "./messages.js";
import { withReportsForPerson } from "./passed-on.js";
import { awaitsChildren, childrenOf, parentAt } from "./registry.js";
import { readSession } from "./sessions.js";
import { appendForUser } from "./transcripts.js";

/** @import { RunContext } from "./types.js" */

/**
 * True for the web chat, the terminal and the HTTP API, which get our lines in the transcript, unlike chat apps.
 * @param {string | undefined} channel
 */
function isGatewayClient(channel) {
  return !channel || channel === "webchat";
}

/**
 * Adds our verdict lines for the user to the final reply to a message or a command. It cancels a reply that the agent
 * has corrected since, after a reminder.
 * @template {{text?: string}} Payload
 * @param {{payload: Payload, kind: string, channel?: string, sessionKey?: string}} event
 */
export async function addLinesToReply({ payload, kind, channel, sessionKey = "" }) {
  const parent = parentAt(sessionKey);
  if (!parent || kind !== "final") return undefined;
  const { hastyAnswer } = parent;
  if (hastyAnswer?.isCorrected && payload.text?.trim() === hastyAnswer.text.trim()) {
    delete parent.hastyAnswer;
    return { cancel: true, reason: "the agent corrected this answer" };
  }
  const hadGoal = Boolean(parent.run?.goalId);
  if (hadGoal) await syncGoal(sessionKey);
  // A client gets its lines in the transcript when a run ends. `/goal complete` starts no run, so its reply has them.
  if (isGatewayClient(channel) && !hadGoal) return undefined;
  const lines = isGatewayClient(channel) ? takeKeptLines(sessionKey) : await takeAllLines(sessionKey);
  if (!lines) return undefined;
  return { payload: { ...payload, text: followedByLines(payload.text, lines) } };
}

/**
 * Adds our verdict lines to an outgoing message that is the parent's reply to its user, and puts a child's report in
 * place of any envelope or stub in it. Anything else that a parent sends may be meant for somebody else.
 * @param {{content: string}} event
 * @param {{sessionKey?: string}} context
 */
export async function addLinesToMessage({ content }, { sessionKey = "" }) {
  const parent = parentAt(sessionKey);
  if (!parent || parent.run?.kind === "cron") return undefined;
  const text = withReportsForPerson(content, childrenOf(sessionKey));
  const isChildsResult = text !== content;
  const isReply = parent.isIdle || isChildsResult || isQuoteOf(parent.sentToChat ?? "", content);
  if (!isReply) return undefined;
  const lines = await takeAllLines(sessionKey);
  // A later plugin may replace or cancel the message, so the lines are kept until they are seen to go out.
  keepLines(sessionKey, lines);
  if (!lines && !isChildsResult) return undefined;
  return { content: followedByLines(text, lines) };
}

/**
 * Forgets the lines that were kept for a session's user, once a message that holds them has gone out.
 * @param {{content: string, success: boolean}} event
 * @param {{sessionKey?: string}} context
 */
export function noteLinesSent({ content, success }, { sessionKey = "" }) {
  const lines = parentAt(sessionKey)?.unsentLines;
  if (!lines || !success) return;
  if (content.includes(lines)) takeKeptLines(sessionKey);
}

/**
 * Remembers what an agent sends to its own chat with the message tool. With `visibleReplies: "message_tool"`, that is
 * its reply to the user.
 * @param {Record<string, any>} params The arguments of the `message` call.
 * @param {RunContext} context
 */
export function noteMessageCall({ action, message, target, to = target }, { sessionKey = "", channelId = "" }) {
  const parent = parentAt(sessionKey);
  if (!parent) return;
  if (action !== "send" || typeof message !== "string") return;
  if (to && !isSameChat(to, channelId)) return;
  parent.sentToChat = message;
  if (parent.run) parent.run.sentToChat = message;
}

/**
 * Appends our verdict lines to the transcript at the end of a run, where a user of the web chat or terminal sees them.
 * @param {RunContext} run
 */
export async function addLinesToTranscript(run) {
  const { sessionKey = "", runId = "", channel } = run;
  const parent = parentAt(sessionKey);
  if (!parent || parent.run?.kind === "cron") return;
  if (!isGatewayClient(channel) || awaitsChildren(sessionKey)) return;
  // A run that answers an announcement names no chat app, even if its reply goes to one.
  if (runId.startsWith("announce:") && (await readSession(sessionKey))?.delivery?.kind === "external") return;
  const lines = await takeAllLines(sessionKey);
  if (lines) await appendForUser(run, lines);
}
