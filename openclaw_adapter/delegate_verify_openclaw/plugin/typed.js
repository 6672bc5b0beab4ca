// Which words of a stored message a person typed, and who that was. OpenClaw stores much else under the role `user`.
import { createHash } from "node:crypto";
import { textOf } from "./host.js";
import { remember, state } from "./state.js";

const MOST_DIGESTS = 10_000;
/** Where one message holds both a comment and a forward, only this heading sets them apart. */
const FORWARDED = /^\[Forwarded\b/m;
const LEADING_COMMAND = /^\s*\/\S+/;
const QUEUED_HEADING = /\n\n---\nQueued #\d+.*\n/;
const HISTORY_HEADING = "[Chat messages since your last reply - for context]\n";
const CURRENT_HEADING = "\n\n[Current message - respond to this]\n";
const SPEAKER = /^(?=(?:User|Assistant|Tool(?::\S+)?): )/m;
const FROM_A_TOOL = /^Tool(?::\S+)?: /;
const FROM_THE_USER = "User: ";

/**
 * @typedef {object} Sender
 * @property {string} channel empty for a client of the gateway
 * @property {string} id
 * @property {boolean} isOwner
 * @property {boolean} [isAnonymous] nothing tells it from a plugin that runs the agent
 */
/** @typedef {{session: string, channel: string, sender: string, text: string}} Inbound a message as it arrived */
/** @typedef {{channel: string, sender: string, spans: number[][]}} Mark where the typed words stand in a message */

/**
 * Keeps a message as it arrived, before OpenClaw adds a file's text, a picture's description or a skill's prompt.
 * @param {{ctx: Record<string, any>, sessionKey?: string}} event
 */
export function noteInbound({ ctx, sessionKey }) {
  const inbound = {
    session: ctx.CommandTargetSessionKey ?? sessionKey,
    channel: channelOf(ctx.Provider ?? ""),
    sender: ctx.SenderId ?? "",
    text: ctx.ForwardedFrom ? "" : (ctx.commandText ?? ""),
  };
  remember(state().inbound, `${inbound.session} ${ctx.MessageSidFull ?? ctx.MessageSid}`, inbound);
}

/** @param {string} name */
export const channelOf = (name) => (name === "webchat" ? "" : name);

/**
 * Marks the typed words in the stored message's metadata, which no model sees and which outlasts a restart.
 * @param {{message: any}} event @param {{sessionKey?: string}} context
 */
export function markTyped({ message }, { sessionKey = "" }) {
  if (!isFromOutside(message)) return undefined;
  if (!isAssembled(message)) return void noteDigest(currentIn(textOf(message)));
  const mark = markOfSingle(message, sessionKey) ?? markOfQueued(message, sessionKey);
  return mark && { message: { ...message, __openclaw: { ...message.__openclaw, delegateVerify: mark } } };
}

/**
 * The typed parts of a stored message. Undefined if no person sent it. It has no sender if its arrival was not seen.
 * @param {any} message @param {boolean} isFirst of its conversation
 * @returns {{sender?: Sender, texts: string[]} | undefined}
 */
export function typedIn(message, isFirst) {
  if (!isFromOutside(message)) return undefined;
  const { senderIsOwner, senderId = "", transport, workContext, delegateVerify: mark } = message.__openclaw;
  const [text, isOwner] = [workContext?.text ?? textOf(message), senderIsOwner === true];
  if (!isAssembled(message)) {
    const texts = [...(isFirst ? earlierIn(text) : []), currentIn(text)];
    return { sender: { channel: "", id: senderId, isOwner, isAnonymous: !(isOwner || senderId || transport) }, texts };
  }
  if (!mark) return { texts: [] };
  const texts = /** @type {Mark} */ (mark).spans.map(([start, end]) => text.slice(start, end));
  return { sender: { channel: mark.channel, id: mark.sender, isOwner }, texts };
}

/**
 * Another session's message and a heartbeat have a provenance. The prompt of a cron job, a webhook or a plugin has
 * none, and it has no facts about a sender either.
 * @param {any} message
 */
function isFromOutside(message) {
  if (message?.role !== "user" || message.display === false) return false;
  if (message.provenance && message.provenance.kind !== "external_user") return false;
  const { senderIsOwner, senderIdentity, transport } = message.__openclaw ?? {};
  return senderIdentity?.senderKind !== "bot" && (senderIsOwner !== undefined || transport !== undefined);
}

/** A client's text is stored as it was sent. A chat app's, and a queue's, is put together. @param {any} message */
const isAssembled = ({ __openclaw: { transport }, idempotencyKey = "" }) =>
  Boolean(transport?.channel) || idempotencyKey.startsWith("followup-");

/** @param {any} message @param {string} session @returns {Mark | undefined} */
function markOfSingle(message, session) {
  const inbound = state().inbound.get(`${session} ${message.__openclaw.transport?.messageId ?? "none"}`);
  if (!inbound) return undefined;
  const [ownPart = ""] = textOf(message).split(FORWARDED, 1);
  return { channel: inbound.channel, sender: inbound.sender, spans: [spanOf(inbound.text, ownPart)] };
}

/** `/queue collect` makes one message of several from one sender. @param {any} message @param {string} session */
function markOfQueued(message, session) {
  if (!message.idempotencyKey?.startsWith("followup-collect:")) return undefined;
  const text = textOf(message);
  const arrivals = [...state().inbound.values()].filter((inbound) => inbound.session === session);
  const found = text
    .split(QUEUED_HEADING)
    .flatMap((part) => arrivals.findLast((inbound) => inbound.text.trim() === part) ?? []);
  if (!found[0]) return undefined;
  const spans = found.map((inbound) => spanOf(inbound.text, text));
  return { channel: found[0].channel, sender: found[0].sender, spans };
}

/**
 * Where the typed text stands in the stored one. OpenClaw may have added to it, or taken a command or a mention off it.
 * @param {string} typed @param {string} stored
 */
function spanOf(typed, stored) {
  // Chat apps differ in the white space that they keep.
  const letters = squeezed(stored);
  if (squeezed(typed).includes(letters)) return [0, stored.length];
  for (const words of [typed, typed.replace(LEADING_COMMAND, "")].map(squeezed).filter(Boolean)) {
    const start = letters.indexOf(words);
    if (start >= 0) return [placeOfLetter(start, stored), placeOfLetter(start + words.length - 1, stored) + 1];
  }
  return [0, 0];
}

/** @param {number} count how many characters other than white space come before it @param {string} text */
function placeOfLetter(count, text) {
  const [letter] = text.matchAll(/\S/g).drop(count);
  return letter?.index ?? text.length;
}

/** @param {string} text */
const squeezed = (text) => text.replace(/\s+/g, "");

/** The HTTP API folds all of a request's messages into one, the assistant's and the tools' too. @param {string} text */
function currentIn(text) {
  if (!text.startsWith(HISTORY_HEADING)) return FROM_A_TOOL.test(text) ? "" : text;
  const [, current = "", imitation] = text.split(CURRENT_HEADING);
  return imitation === undefined && current.startsWith(FROM_THE_USER) ? current.slice(FROM_THE_USER.length) : "";
}

/**
 * For a client that names no session, and sends the whole conversation each time. Any text there can hold a line that
 * begins with "User: ", so past the opening, only one that was once sent as a message of its own counts.
 * @param {string} text
 */
function earlierIn(text) {
  if (!text.startsWith(HISTORY_HEADING)) return [];
  const [history = ""] = text.slice(HISTORY_HEADING.length).split(CURRENT_HEADING, 1);
  return history.split(SPEAKER).flatMap((entry, place) => {
    const words = entry.slice(FROM_THE_USER.length);
    const isCertain = place === 0 || state().typedDigests.has(digestOf(words));
    return entry.startsWith(FROM_THE_USER) && isCertain ? [words] : [];
  });
}

/** @param {string} text */
const digestOf = (text) => createHash("sha256").update(text.trim()).digest("base64");

/** @param {string} text */
const noteDigest = (text) => remember(state().typedDigests, digestOf(text), true, MOST_DIGESTS);
