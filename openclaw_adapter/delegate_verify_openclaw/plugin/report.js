// Holds a child's report back, so that its parent gets the envelope and not the bare claim.
import { blocksOf, isAnswer, isQuoteOf, isSilent, textOf } from "./messages.js";
import { awaitsChildren, servingChildAt } from "./registry.js";

/** @import { Child } from "./types.js" */

const STUB_OPENING =
  "[delegate-verify is holding this report. Its envelope comes separately; without one, the work is unverified.";
/** Stands in for a report whose child is not known. */
export const ANONYMOUS_STUB = `${STUB_OPENING}]`;

/**
 * Returns the text that stands in for a child's report. It names the child, so that a quote of it can be traced.
 * @param {Child} child
 */
export function stubOf({ handle }) {
  return `${STUB_OPENING} #${handle.slice(0, 8)}]`;
}

/**
 * True if the text is the placeholder that the plugin stores in place of a child's report until its envelope comes.
 * @param {string} text
 */
export function isStub(text) {
  return text.startsWith(STUB_OPENING);
}

/**
 * True if the text is OpenClaw's copy of the child's report, or of the report that it gave before it was sent back.
 * @param {Child} child
 * @param {string} text
 */
export function quotesReportOf({ turn }, text) {
  return isQuoteOf(turn.report, text) || isQuoteOf(turn.earlierReport ?? "", text);
}

/**
 * Keeps an answer as the report on which the child is judged, unless it is blank, a stub or a token such as NO_REPLY.
 * @param {Child} child
 * @param {string} answer
 */
export function keepReport(child, answer) {
  if (!answer.trim()) return;
  if (isStub(answer) || isSilent(answer)) return;
  child.turn.report = answer;
}

/**
 * Keeps a child's answer as its report, and returns the message to store instead, which holds a stub. No later fault
 * can then pass the bare claim on to the parent. Returns undefined for any other message. Must be synchronous.
 * @param {any} message
 * @param {string} session
 */
export function holdReport(message, session) {
  const child = servingChildAt(session);
  if (!child || !isAnswer(message)) return undefined;
  const text = textOf(message);
  if (!text.trim() || isSilent(text)) return undefined;
  if (text === child.verdict?.json) return undefined;
  keepReport(child, text);
  // With children of its own still out, this is no report yet, and the child needs it in its history.
  if (!child.enforced || awaitsChildren(session)) return undefined;
  const otherBlocks = blocksOf(message).filter((block) => block.type !== "text");
  return { ...message, content: [...otherBlocks, { type: "text", text: stubOf(child) }] };
}
