// When a parent gives no reply, OpenClaw sends the user its child's result. An envelope or a stub is not for a person.
import { quotesReportOf, stubOf } from "./report.js";

/** @import { Child } from "./types.js" */

const NONEMPTY_LINE = /^.+$/gm;

/**
 * True if the text is this child's envelope.
 * @param {Child} child
 * @param {string} text
 */
function isEnvelopeOf({ verdict }, text) {
  return text.startsWith('{"status":') && text.includes(`"id":"${verdict?.id}"`);
}

/**
 * True if a message to the user is this child's result, passed on by OpenClaw as a stub, an envelope or a report.
 * @param {Child} child
 * @param {string} text
 */
export function isResultOf(child, text) {
  return text.includes(stubOf(child)) || isEnvelopeOf(child, text) || quotesReportOf(child, text);
}

/**
 * Returns a message to the user with each child's latest report in place of its envelope, its stub, or the report
 * that it gave before it was sent back.
 * @param {string} message
 * @param {Child[]} children
 */
export function withReportsForPerson(message, children) {
  let text = message;
  for (const child of children) {
    const { verdict, turn, enforced } = child;
    if (!enforced || !verdict) continue;
    const report = turn.report || JSON.parse(verdict.json).result?.summary || verdict.line;
    text = text.replace(NONEMPTY_LINE, (line) => (isEnvelopeOf(child, line) ? report : line));
    text = text.replace(stubOf(child), () => report);
    if (turn.earlierReport?.trim() === text.trim()) text = report;
  }
  return text;
}
