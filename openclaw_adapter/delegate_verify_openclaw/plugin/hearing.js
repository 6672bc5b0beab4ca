// Gives the core the user's own messages. They are read from the transcript only when they are needed, so an ordinary
// turn never waits for that.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { hasOwner } from "./chats.js";
import { childAt } from "./registry.js";
import { setBounded, state, warn } from "./state.js";
import { readTranscriptPage } from "./transcripts.js";
import { chatAppOf, typedPartsOf } from "./typed.js";

/** @import { Sender } from "./typed.js" */
/** @import { Command } from "./types.js" */
/**
 * A session's transcript since its last reset, as far as it has been read.
 * @typedef {object} Conversation
 * @property {[id: string, text: string][]} messages The user's messages.
 * @property {Map<string, string>} firstSenders The id of whoever wrote first, by chat app.
 * @property {boolean} hasOwnerSpoken
 * @property {boolean} [beganAnonymously]
 * @property {boolean} [isLatestUnread] The typed words of its latest message could not be told from the rest.
 * @property {string} [cursor] Where to go on reading.
 */

const MOST_SESSIONS = 200;
/** As many as Python keeps. */
const MOST_MESSAGES = 1_000;
const VERIFY_COMMAND = /^\s*\/verify\b/i;
const GROUP_SESSION = /:(group|channel):/;

/**
 * Returns the record of a transcript from which none of the user's messages has been read yet.
 * @returns {Conversation}
 */
function newConversation() {
  return { messages: [], firstSenders: new Map(), hasOwnerSpoken: false };
}

/**
 * Gives the core the user's messages in a session, to be read for rules. Returns false if the latest may be
 * missing. A child's session has no user, so nothing is missing there.
 * @param {string} session
 */
export async function syncUserMessages(session) {
  if (childAt(session)) return true;
  const { conversations, python } = state();
  const reading = Promise.resolve(conversations.get(session))
    .then((readSoFar) => readNewEntries(session, readSoFar ?? newConversation()))
    .catch(warn);
  setBounded(conversations, session, reading, MOST_SESSIONS);
  const conversation = await reading;
  if (!conversation) return false;
  const { messages, isLatestUnread } = conversation;
  try {
    await python.call("hear", { conversation: session, messages });
  } catch (error) {
    warn(error);
    return false;
  }
  return !isLatestUnread;
}

/**
 * True if a command's sender is the session's user, and so may change its rules with `/verify`. A client of the gateway
 * always is. It goes by what the last `syncUserMessages` read.
 * @param {Command} command
 * @param {boolean} isOwner
 */
export async function isFromTheUser({ sessionKey = "", channel, senderId = "" }, isOwner) {
  const sender = { channel: chatAppOf(channel), id: senderId, isOwner };
  if (!sender.channel) return true;
  const conversation = (await state().conversations.get(sessionKey)) ?? newConversation();
  return isTheUser(sender, sessionKey, conversation);
}

/**
 * Reads a session's transcript from where it was left, and returns the conversation with the new messages in it. A
 * reset begins a new conversation. Returns undefined if the transcript cannot be read.
 * @param {string} session
 * @param {Conversation} readSoFar
 */
async function readNewEntries(session, readSoFar) {
  let conversation = readSoFar;
  for (;;) {
    const page = await readTranscriptPage(session, conversation.cursor);
    if (!page) return undefined;
    if (page.kind === "missing") return newConversation();
    if (page.kind === "reset") conversation = newConversation();
    for (const { event } of page.events ?? []) {
      if (event.type === "reset") conversation = newConversation();
      else if (event.type === "message") await addIfTheUsers(event, session, conversation);
    }
    conversation.cursor = page.cursor;
    if (page.kind === "page" && !page.hasMore) return conversation;
    await yieldToEventLoop();
  }
}

/**
 * Notes who sent a stored message, and adds its typed words to the conversation if that was the session's user.
 * @param {{id: string, message: unknown}} entry
 * @param {string} session
 * @param {Conversation} conversation
 */
async function addIfTheUsers({ id, message }, session, conversation) {
  const { messages, firstSenders } = conversation;
  const typed = typedPartsOf(message, messages.length === 0);
  if (!typed) return;
  const { sender, texts } = typed;
  conversation.isLatestUnread = !sender;
  if (!sender) return;
  // In a conversation that a known sender began, an anonymous message is a plugin's.
  conversation.beganAnonymously ??= Boolean(sender.isAnonymous);
  if (sender.isAnonymous && !conversation.beganAnonymously) return;
  if (sender.isOwner) conversation.hasOwnerSpoken = true;
  if (!firstSenders.has(sender.channel)) firstSenders.set(sender.channel, sender.id);
  if (!(await isTheUser(sender, session, conversation))) return;
  for (const [index, text] of texts.entries()) {
    if (text.trim() && !VERIFY_COMMAND.test(text)) messages.push([`${id} ${index}`, text]);
  }
  if (messages.length > MOST_MESSAGES) messages.splice(0, messages.length - MOST_MESSAGES);
}

/**
 * True if a sender's words can make rules in a session. A group is shared, and so by default is the one session of all
 * direct chats. There the owner counts, or else whoever wrote first. One person may use several chat apps under ids
 * that nothing connects, so each app has its own first sender.
 * @param {Sender} sender
 * @param {string} session
 * @param {Conversation} conversation
 */
async function isTheUser({ channel, id, isOwner }, session, { firstSenders, hasOwnerSpoken }) {
  if (isOwner || session.includes(":direct:")) return true;
  const isKnownToBeShared = hasOwnerSpoken || GROUP_SESSION.test(session);
  const isSharedChat = isKnownToBeShared && channel !== "";
  if (isSharedChat && (await hasOwner(channel))) return false;
  return (firstSenders.get(channel) ?? id) === id;
}
