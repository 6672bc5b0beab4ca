// Finds children that this process has no record of, as after a restart of the gateway.
import { ABNORMAL_ENDINGS } from "./outcomes.js";
import { addChild, bindSession, childAt } from "./registry.js";
import { readSession } from "./sessions.js";
import { seemsEnforcing, state, warn } from "./state.js";
import { escapeMarkup } from "./verdicts.js";

/**
 * Returns the child in a session. A child that this process has not seen is rebuilt from OpenClaw's entry, with its
 * verdict from the ledger. Returns undefined if `sessions_spawn` did not create the session.
 * @param {string} session
 * @param {string} [task] The child's task, if it is only now starting on it.
 */
export async function recallChild(session, task = "") {
  if (childAt(session)) return childAt(session);
  const entry = await readSession(session);
  if (entry?.createdVia !== "spawn" || !entry.spawnedBy) return undefined;
  const parent = entry.spawnedBy;
  const stored = await state().python.call("recall", { session, parent }).catch(warn);
  // Another hook may have recalled the child meanwhile.
  if (childAt(session)) return childAt(session);

  const enforced = stored?.enforced ?? seemsEnforcing();
  const child = addChild({ parent, params: { task }, cwd: entry.spawnedCwd, enforced });
  bindSession(child, session);
  child.isRecalled = !task;
  if (stored?.report) {
    // The child had answered. OpenClaw takes a crash during the checks for the child's own error.
    child.turn.report = stored.report;
  } else if (entry.status !== "done") {
    child.turn.ending = ABNORMAL_ENDINGS[entry.status] ?? "interrupted";
  }
  if (stored?.verdict) {
    child.verdict = escapeMarkup(stored.verdict);
    child.seenIn = "a run before the restart";
    child.turn.judgedAs = "completed";
  }
  return child;
}
