// Verdicts as the plugin passes them on, and the fallback for when Python cannot give one.
import { messageOf } from "./errors.js";
import template from "./fallback-template.js";

/** @import { Verdict, Worker } from "./types.js" */

/** A sign that OpenClaw would strip or escape: `<`, `>`, or the `&` of an entity such as `&amp;`. */
const MARKUP_SIGN = /[<>]|&(?=#|quot|\w+;)/gi;
const PLACEHOLDER = /\{(reason|report|id)\}/g;

/**
 * Returns the verdict with the markup signs in its envelope written as JSON escapes. OpenClaw strips tags or turns
 * them into entities when it quotes a result, which would change the report. The escapes survive.
 * @param {Verdict} verdict
 * @returns {Verdict}
 */
export function escapeMarkup(verdict) {
  return { ...verdict, json: verdict.json.replace(MARKUP_SIGN, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`) };
}

/**
 * Returns an "unverified" verdict for when Python cannot be asked, by filling in the core's own fallback envelope.
 * @param {Worker} worker
 * @param {unknown} error Why there is no real verdict.
 * @param {string} [report]
 * @returns {Verdict}
 */
export function fallbackVerdict(worker, error, report = "") {
  const id = `dv_${worker.handle.slice(0, 8)}`;
  /** @type {Record<string, string>} */
  const values = { id, report, reason: messageOf(error) };
  const fillIn = (/** @type {string} */ text) => text.replace(PLACEHOLDER, (_, name) => values[name] ?? "");
  const json = JSON.stringify(template.envelope, (_, value) => (typeof value === "string" ? fillIn(value) : value));
  return { id, json, line: fillIn(template.line), isUntoldFallback: true };
}
