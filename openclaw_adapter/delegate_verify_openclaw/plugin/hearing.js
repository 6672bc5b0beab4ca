// The user's messages. They are read from the transcript when they are needed, so a turn never waits for that.
import { setImmediate as breathe } from "node:timers/promises";
import { namesAnOwner, transcriptAfter } from "./host.js";
import { childAt, remember, state, warn } from "./state.js";
import { channelOf, typedIn } from "./typed.js";

const MOST_SESSIONS = 200;
/** As many as Python keeps. */
const MOST_MESSAGES = 1_000;
const OWN_COMMAND = /^\s*\/verify\b/i;

/** @typedef {import("./typed.js").Sender} Sender */
/**
 * @typedef {object} Conversation a session's transcript since its last reset, as far as it has been read
 * @property {[id: string, text: string][]} messages the user's
 * @property {Map<string, string>} firstSenders by channel
 * @property {boolean} hasOwnerSpoken
 * @property {boolean} [isAnonymous] its first sender was
 * @property {boolean} [hasGap] its latest message could not be told apart from what OpenClaw added
 * @property {string} [cursor]
 */

/** @returns {Conversation} */
const newConversation = () => ({ messages: [], firstSenders: new Map(), hasOwnerSpoken: false });

/** Brings Python up to date with what the user has said. False if it could not. @param {string} session */
export async function hear(session) {
  if (childAt(session)) return true;
  const { conversations, python } = state();
  const reading = Promise.resolve(conversations.get(session))
    .then((conversation) => readOn(session, conversation ?? newConversation()))
    .catch(warn);
  remember(conversations, session, reading, MOST_SESSIONS);
  const conversation = await reading;
  if (!conversation) return false;
  const { messages, hasGap } = conversation;
  return python.call("hear", { conversation: session, messages }).then(() => !hasGap, warn);
}

/**
 * Whether a command's sender is the user of the session, as of the last `hear`.
 * @param {import("openclaw/plugin-sdk/plugin-entry").PluginCommandContext} command @param {boolean} isOwner
 */
export async function isFromTheUser({ sessionKey = "", channel, senderId = "" }, isOwner) {
  const conversation = (await state().conversations.get(sessionKey)) ?? newConversation();
  const sender = { channel: channelOf(channel), id: senderId, isOwner };
  return !sender.channel || isTheUser(sender, sessionKey, conversation);
}

/** @param {string} session @param {Conversation} start */
async function readOn(session, start) {
  let conversation = start;
  for (;;) {
    const page = await transcriptAfter(session, conversation.cursor);
    if (!page) return undefined;
    if (page.kind === "missing") return newConversation();
    if (page.kind === "reset") conversation = newConversation();
    for (const { event } of page.events ?? []) {
      if (event.type === "reset") conversation = newConversation();
      else if (event.type === "message") await take(event, session, conversation);
    }
    conversation.cursor = page.cursor;
    if (page.kind === "page" && !page.hasMore) return conversation;
    await breathe();
  }
}

/** @param {{id: string, message: unknown}} entry @param {string} session @param {Conversation} conversation */
async function take({ id, message }, session, conversation) {
  const { messages, firstSenders } = conversation;
  const typed = typedIn(message, messages.length === 0);
  if (!typed) return;
  const { sender, texts } = typed;
  conversation.hasGap = !sender;
  if (!sender) return;
  conversation.isAnonymous ??= Boolean(sender.isAnonymous);
  if (sender.isAnonymous && !conversation.isAnonymous) return;
  conversation.hasOwnerSpoken ||= sender.isOwner;
  if (!firstSenders.has(sender.channel)) firstSenders.set(sender.channel, sender.id);
  if (!(await isTheUser(sender, session, conversation))) return;
  for (const [place, text] of texts.entries()) {
    if (text.trim() && !OWN_COMMAND.test(text)) messages.push([`${id} ${place}`, text]);
  }
  if (messages.length > MOST_MESSAGES) messages.splice(0, messages.length - MOST_MESSAGES);
}

/**
 * A group is shared, and so by default is the one session of all direct chats. One person may reach that by several
 * chat apps, under ids that nothing connects, so each app has its own first sender.
 * @param {Sender} sender @param {string} session @param {Conversation} conversation
 */
async function isTheUser({ channel, id, isOwner }, session, { firstSenders, hasOwnerSpoken }) {
  if (isOwner || session.includes(":direct:")) return true;
  const isShared = hasOwnerSpoken || /:(group|channel):/.test(session);
  if (isShared && channel && (await namesAnOwner(channel))) return false;
  return (firstSenders.get(channel) ?? id) === id;
}
