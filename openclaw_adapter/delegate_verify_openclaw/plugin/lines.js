// The lines that are waiting to be shown to a session's user. The core writes every line.
import { LOOKUP_TIMEOUT_MS } from "./python.js";
import { childrenOf, ensureParent, forgetParentIfEmpty, parentAt, servingChildAt, topLevelRunAt } from "./registry.js";
import { state, warn } from "./state.js";

/**
 * Returns the lines that the core has for a session's user, such as problems and receipts. The core gives each line
 * only once, and a success can have one too.
 * @param {string} session
 * @returns {Promise<string | undefined>}
 */
export function fetchNewLines(session) {
  return state().python.call("notice", { parent: session }, LOOKUP_TIMEOUT_MS).catch(warn);
}

/**
 * Joins our verdict lines for the user into one text, without repeats, since several sources can give the same line.
 * @param {...(string | undefined)} texts
 */
export function mergeLines(...texts) {
  const lines = texts.flatMap((text) => (text ? text.split("\n") : []));
  return [...new Set(lines)].join("\n");
}

/**
 * Returns an outgoing message's text with our verdict lines for the user after it.
 * @param {string | undefined} text
 * @param {string | undefined} lines
 */
export function followedByLines(text = "", lines = "") {
  return lines ? `${text}\n\n${lines}`.trim() : text;
}

/**
 * Keeps our verdict lines for the user, to be shown with a session's next reply.
 * @param {string} session
 * @param {string | undefined} lines
 */
export function keepLines(session, lines) {
  if (!lines) return;
  const parent = ensureParent(session);
  parent.unsentLines = mergeLines(parent.unsentLines, lines);
}

/**
 * Returns the verdict lines that were waiting to be shown to a session's user, and forgets them.
 * @param {string} session
 */
export function takeKeptLines(session) {
  const parent = parentAt(session);
  const lines = parent?.unsentLines;
  delete parent?.unsentLines;
  forgetParentIfEmpty(session);
  return lines;
}

/**
 * Returns the lines of the fallback verdicts on a session's children, each only once. The core knows nothing of those
 * verdicts, since they were made while it was down.
 * @param {string} session
 */
export function takeFallbackLines(session) {
  const lines = [];
  for (const { verdict, enforced } of childrenOf(session)) {
    if (!enforced || !verdict?.isUntoldFallback) continue;
    verdict.isUntoldFallback = false;
    lines.push(verdict.line);
  }
  return mergeLines(...lines);
}

/**
 * Returns every line that a session's user has yet to see, and forgets them. A child's session has no user.
 * @param {string} session
 */
export async function takeAllLines(session) {
  if (servingChildAt(session)) return undefined;
  const hasCheckedWork = childrenOf(session).some((child) => child.verdict) || topLevelRunAt(session)?.isWatched;
  if (hasCheckedWork) keepLines(session, await fetchNewLines(session));
  keepLines(session, takeFallbackLines(session));
  return takeKeptLines(session);
}
