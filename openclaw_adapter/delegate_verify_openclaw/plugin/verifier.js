// A child's calls to the Python process, which may have been restarted since the last one.
import { hear } from "./hearing.js";
import { modelOf } from "./models.js";
import { GONE } from "./python.js";
import { addChild, bind, childAt, seemsEnforcing, state, warn } from "./state.js";
import { ENDINGS, entryOf } from "./host.js";

const UNKNOWN_CHILD = -32000;

/** @typedef {import("./state.js").Child} Child */
/** @typedef {import("./state.js").Worker} Worker */
/** @typedef {import("./state.js").Verdict} Verdict */

/** @param {Worker} child @param {string} method @param {object} [params] @param {number} [deadlineMs] */
export async function tell(child, method, params, deadlineMs) {
  const { python } = state();
  const send = () => python.call(method, { child: child.handle, ...params }, deadlineMs);
  try {
    return await send();
  } catch (error) {
    const { code } = /** @type {{code?: number}} */ (error);
    if (code !== UNKNOWN_CHILD && code !== GONE) throw error;
  }
  if ("kind" in child) {
    await python.call("begin_run", { ...child.opening, own_model: await modelOf(child.session), complete: false });
  } else {
    const { handle, parent, cwd, session } = child;
    const models = { parent_model: await modelOf(parent), child_model: await modelOf(session ?? "") };
    await hear(parent);
    await python.call("recover", { child: handle, parent, params: child.params, cwd, session, ...models });
  }
  return send();
}

/** @param {Worker} child @param {unknown} error */
export function noteFault(child, error) {
  warn(error);
  const reason = error instanceof Error ? error.message : String(error);
  tell(child, "note_fault", { reason }).catch(() => {});
}

/**
 * OpenClaw strips a tag or turns it into entities, which would pass for the report's own. JSON escapes survive.
 * @param {Verdict} verdict
 */
export const tagSafe = (verdict) => ({
  ...verdict,
  json: verdict.json.replace(/[<>]|&(?=#|quot|\w+;)/gi, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`),
});

/** All that can be said with no Python. @param {Child} child @param {unknown} error @returns {Verdict} */
export function unverified(child, error) {
  const id = `dv_${child.handle.slice(0, 8)}`;
  const reason = `the result is unverified: ${error instanceof Error ? error.message : error}`;
  const envelope = {
    status: "partial",
    errors: [reason],
    warnings: [],
    result: { summary: child.turn.report, files_changed: [] },
    verification: {
      assertions_checked: 0,
      assertions_passed: 0,
      assertions_failed: [],
      unverified: [reason],
      basis: "none",
    },
    next: { action: "review", message: "Check the work yourself, and tell the user to run `delegate-verify doctor`." },
    id,
    version: 1,
  };
  return { id, json: JSON.stringify(envelope), line: `delegate-verify: partial: ${reason}`, isUntold: true };
}

/**
 * The child in `session`, even one from before a gateway restart, with its verdict from the ledger.
 * Sessions that other plugins run are not children: only `sessions_spawn` marks an entry so.
 * @param {string} session @param {string} [task]
 */
export async function recall(session, task = "") {
  const known = childAt(session);
  if (known) return known;
  const entry = await entryOf(session);
  const parent = entry?.spawnedBy;
  if (entry?.createdVia !== "spawn" || !parent) return undefined;
  const found = await state().python.call("recall", { session, parent }).catch(warn);
  const raced = childAt(session);
  if (raced) return raced;
  const enforced = found?.enforced ?? seemsEnforcing();
  const child = addChild({ parent, params: { task }, cwd: entry.spawnedCwd, enforced });
  bind(child, session);
  child.isRecalled = !task;
  child.turn.ending = ENDINGS[entry.status] ?? (entry.status === "done" ? "completed" : "interrupted");
  // OpenClaw takes a crash during the checks for the child's own error, though it had answered.
  if (found?.report) Object.assign(child.turn, { report: found.report, ending: "completed" });
  if (found?.verdict) {
    Object.assign(child, { verdict: tagSafe(found.verdict), seenIn: "a run before the restart" });
    child.turn.judgedAs = "completed";
  }
  return child;
}
