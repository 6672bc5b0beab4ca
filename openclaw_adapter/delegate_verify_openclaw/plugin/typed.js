// Which words of a stored message a person typed, and who that was. OpenClaw stores much else under the role `user`.
import { currentTurnIn, earlierTurnsIn, noteClientMessage } from "./folded.js";
import { textOf } from "./messages.js";
import { setBounded, state } from "./state.js";

/** Where one message holds both a comment and a forward, only this heading sets them apart. */
const FORWARD_HEADING = /^\[Forwarded\b/m;
const LEADING_COMMAND = /^\s*\/\S+/;
/** Stands before each message that `/queue collect` has joined, as in `---` and then `Queued #2 (from Al)`. */
const QUEUED_HEADING = /\n\n---\nQueued #\d+.*\n/;

/**
 * @typedef {object} Sender
 * @property {string} channel The chat app, or "" for a client of the gateway.
 * @property {string} id
 * @property {boolean} isOwner
 * @property {boolean} [isAnonymous] Nothing tells this sender from a plugin that runs the agent.
 */
/**
 * A message as it arrived.
 * @typedef {{session: string, channel: string, sender: string, text: string}} Inbound
 */
/**
 * Who typed a stored message, and the start and end of each typed part of its text.
 * @typedef {{channel: string, sender: string, spans: number[][]}} Mark
 */

/**
 * Keeps a message as it arrived, before OpenClaw adds a file's text, a picture's description or a skill's prompt, so
 * that the typed words can be found later. A forward counts as having none.
 * @param {{ctx: Record<string, any>, sessionKey?: string}} event
 */
export function noteInbound({ ctx, sessionKey }) {
  const inbound = {
    session: ctx.CommandTargetSessionKey ?? sessionKey,
    channel: chatAppOf(ctx.Provider ?? ""),
    sender: ctx.SenderId ?? "",
    text: ctx.ForwardedFrom ? "" : (ctx.commandText ?? ""),
  };
  setBounded(state().inbound, `${inbound.session} ${ctx.MessageSidFull ?? ctx.MessageSid}`, inbound);
}

/**
 * Returns the name of a channel if it is a chat app, and "" for the web chat, which is a client of the gateway.
 * @param {string} channel
 */
export function chatAppOf(channel) {
  return channel === "webchat" ? "" : channel;
}

/**
 * Returns the hook's answer that stores a chat message with a mark of which words were typed. The mark is in the
 * message's metadata, which no model sees and which outlasts a restart.
 * @param {{message: any}} event
 * @param {{sessionKey?: string}} context
 */
export function markTypedWords({ message }, { sessionKey = "" }) {
  if (!isFromOutside(message)) return undefined;
  if (!isAssembled(message)) {
    noteClientMessage(textOf(message));
    return undefined;
  }
  const mark = markOfSingle(message, sessionKey) ?? markOfQueued(message, sessionKey);
  if (!mark) return undefined;
  return { message: { ...message, __openclaw: { ...message.__openclaw, delegateVerify: mark } } };
}

/**
 * Returns the sender and the typed parts of a stored message, or undefined if no person sent it. A chat message whose
 * arrival the plugin did not see has neither, since its typed words cannot be told from the rest.
 * @param {any} message
 * @param {boolean} isFirst True if it is the first message of its conversation.
 * @returns {{sender?: Sender, texts: string[]} | undefined}
 */
export function typedPartsOf(message, isFirst) {
  if (!isFromOutside(message)) return undefined;
  const { senderIsOwner, senderId = "", transport, workContext, delegateVerify: mark } = message.__openclaw;
  const text = workContext?.text ?? textOf(message);
  const isOwner = senderIsOwner === true;
  if (!isAssembled(message)) {
    const isIdentified = isOwner || senderId || transport;
    const sender = { channel: "", id: senderId, isOwner, isAnonymous: !isIdentified };
    const earlierTurns = isFirst ? earlierTurnsIn(text) : [];
    return { sender, texts: [...earlierTurns, currentTurnIn(text)] };
  }
  if (!mark) return { texts: [] };
  const texts = /** @type {Mark} */ (mark).spans.map(([start, end]) => text.slice(start, end));
  return { sender: { channel: mark.channel, id: mark.sender, isOwner }, texts };
}

/**
 * True if a person or a client sent the message. Another session's message and a heartbeat have a provenance. The
 * prompt of a cron job, a webhook or a plugin has none, but it has no facts about a sender either.
 * @param {any} message
 */
function isFromOutside(message) {
  if (message?.role !== "user" || message.display === false) return false;
  if (message.provenance && message.provenance.kind !== "external_user") return false;
  const { senderIsOwner, senderIdentity, transport } = message.__openclaw ?? {};
  if (senderIdentity?.senderKind === "bot") return false;
  return senderIsOwner !== undefined || transport !== undefined;
}

/**
 * True if OpenClaw put the message's text together, as it does for a chat app or a queue. A client's text is stored
 * as it was sent.
 * @param {any} message
 */
function isAssembled({ __openclaw: { transport }, idempotencyKey = "" }) {
  return Boolean(transport?.channel) || idempotencyKey.startsWith("followup-");
}

/**
 * Returns who typed a stored message and which span of it, if it came from one chat message that was seen to arrive.
 * @param {any} message
 * @param {string} session
 * @returns {Mark | undefined}
 */
function markOfSingle(message, session) {
  const inbound = state().inbound.get(`${session} ${message.__openclaw.transport?.messageId ?? "none"}`);
  if (!inbound) return undefined;
  const [beforeForward = ""] = textOf(message).split(FORWARD_HEADING, 1);
  return { channel: inbound.channel, sender: inbound.sender, spans: [findSpan(inbound.text, beforeForward)] };
}

/**
 * Returns who typed a stored message and which spans of it, if `/queue collect` joined it from one sender's messages.
 * @param {any} message
 * @param {string} session
 * @returns {Mark | undefined}
 */
function markOfQueued(message, session) {
  if (!message.idempotencyKey?.startsWith("followup-collect:")) return undefined;
  const text = textOf(message);
  const arrivals = [...state().inbound.values()].filter((inbound) => inbound.session === session);
  const parts = text.split(QUEUED_HEADING);
  const matched = parts.flatMap((part) => arrivals.findLast((inbound) => inbound.text.trim() === part) ?? []);
  const [first] = matched;
  if (!first) return undefined;
  const spans = matched.map((inbound) => findSpan(inbound.text, text));
  return { channel: first.channel, sender: first.sender, spans };
}

/**
 * Returns the start and end of the typed text within the stored text, or an empty span if it is not there. OpenClaw
 * may have added to the text, or taken a command or a mention off it. White space is ignored, since chat apps differ
 * in what they keep.
 * @param {string} typed
 * @param {string} stored
 */
function findSpan(typed, stored) {
  const storedLetters = withoutSpaces(stored);
  if (withoutSpaces(typed).includes(storedLetters)) return [0, stored.length];
  for (const candidate of [typed, typed.replace(LEADING_COMMAND, "")]) {
    const letters = withoutSpaces(candidate);
    const start = letters ? storedLetters.indexOf(letters) : -1;
    if (start >= 0) return [indexOfLetter(start, stored), indexOfLetter(start + letters.length - 1, stored) + 1];
  }
  return [0, 0];
}

/**
 * Maps a position in the text without its white space back to an index in `text`, to mark where typed words lie.
 * @param {number} position
 * @param {string} text
 */
function indexOfLetter(position, text) {
  const [letter] = text.matchAll(/\S/g).drop(position);
  return letter?.index ?? text.length;
}

/**
 * Removes all white space, so that typed words can be found in a stored message whose spacing differs.
 * @param {string} text
 */
function withoutSpaces(text) {
  return text.replace(/\s+/g, "");
}
