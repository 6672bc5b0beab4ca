// OpenClaw's HTTP API folds all of a request's messages into one, the assistant's and the tools' too. This file finds
// the user's turns in such a message.
import { createHash } from "node:crypto";
import { setBounded, state } from "./state.js";

const MOST_DIGESTS = 10_000;
const HISTORY_HEADING = "[Chat messages since your last reply - for context]\n";
const CURRENT_HEADING = "\n\n[Current message - respond to this]\n";
/** The place before a line that begins with `User: `, `Assistant: ` or `Tool:ID: `. */
const TURN_START = /^(?=(?:User|Assistant|Tool(?::\S+)?): )/m;
const TOOL_LABEL = /^Tool(?::\S+)?: /;
const USER_LABEL = "User: ";

/**
 * Returns the user's newest words in a client's message. Returns "" if the newest turn is a tool's, or if something
 * in the text imitates the heading before that turn.
 * @param {string} text
 */
export function currentTurnIn(text) {
  if (!text.startsWith(HISTORY_HEADING)) return TOOL_LABEL.test(text) ? "" : text;
  const [, current = "", afterSecondHeading] = text.split(CURRENT_HEADING);
  if (afterSecondHeading !== undefined || !current.startsWith(USER_LABEL)) return "";
  return current.slice(USER_LABEL.length);
}

/**
 * Returns the user's earlier turns in a message from a client that sends the whole conversation each time. Any text
 * there can hold a line that begins with "User: ", so a turn counts only if it opens the conversation, or was once
 * sent as a message of its own.
 * @param {string} text
 */
export function earlierTurnsIn(text) {
  if (!text.startsWith(HISTORY_HEADING)) return [];
  const [history = ""] = text.slice(HISTORY_HEADING.length).split(CURRENT_HEADING, 1);
  const turns = [];
  for (const [index, turn] of history.split(TURN_START).entries()) {
    if (!turn.startsWith(USER_LABEL)) continue;
    const words = turn.slice(USER_LABEL.length);
    if (index === 0 || state().typedDigests.has(digestOf(words))) turns.push(words);
  }
  return turns;
}

/**
 * Remembers a digest of the user's newest words in a client's message, so that they are trusted when they come back
 * as history.
 * @param {string} text
 */
export function noteClientMessage(text) {
  setBounded(state().typedDigests, digestOf(currentTurnIn(text)), true, MOST_DIGESTS);
}

/**
 * Returns a hash by which a user's message is recognised later, without keeping its text.
 * @param {string} text
 */
function digestOf(text) {
  return createHash("sha256").update(text.trim()).digest("base64");
}
