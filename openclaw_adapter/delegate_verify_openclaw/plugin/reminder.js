// Asks the core whether a parent's reply passes over a child's failure, and so needs a reminder.
import { isSilent } from "./messages.js";
import { awaitsChildren, childAt, childrenOf, parentAt } from "./registry.js";
import { isStub } from "./report.js";
import { state, warn } from "./state.js";

/** The core may take 20 s to have the parent's model read the reply. */
const REMINDER_TIMEOUT_MS = 30_000;

/**
 * Returns the core's reminder for a parent whose final answer does not own up to a child's failure, or else nothing.
 * @param {string} session
 * @param {string} answer
 * @returns {Promise<string | undefined>}
 */
export async function reminderFor(session, answer) {
  if (childrenOf(session).length === 0 || awaitsChildren(session)) return undefined;
  const params = { parent: session, reply: wholeReply(session, answer) };
  return state().python.call("reminder", params, REMINDER_TIMEOUT_MS).catch(warn);
}

/**
 * Returns any reminder for a parent whose answer hides a child's failure. It asks no model, for a synchronous hook.
 * @param {string} session
 * @param {string} answer
 * @returns {string | undefined}
 */
export function quickReminderFor(session, answer) {
  if (!childrenOf(session).some((child) => child.enforced && child.verdict)) return undefined;
  return state().python.callSync("reminder", { parent: session, reply: wholeReply(session, answer), quick: true });
}

/**
 * Returns all that a parent has said to its reader in this turn: what it sent with the message tool, and its answer.
 * The stored answer of a parent that is itself a child is a stub, so its held report is taken instead.
 * The core reads this text to decide whether the parent has owned up to a child's failure.
 * @param {string} session
 * @param {string} answer
 */
function wholeReply(session, answer) {
  const parts = [parentAt(session)?.sentToChat];
  if (isStub(answer)) parts.push(childAt(session)?.turn.report);
  else if (!isSilent(answer)) parts.push(answer);
  return parts.filter(Boolean).join("\n\n");
}
