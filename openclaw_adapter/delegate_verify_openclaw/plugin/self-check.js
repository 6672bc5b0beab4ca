// The `verify_my_work` tool, with which a child runs the checks before it reports.
import { callCore } from "./core.js";
import { CHECK_TIMEOUT_MS } from "./python.js";
import { childAt } from "./registry.js";
import { seemsEnforcing, state, warn } from "./state.js";

/** @import { RunContext } from "./types.js" */

/**
 * Returns the `verify_my_work` tool for a session, or null where nothing is enforced. A child gets no tool that its
 * parent lacks, so parents have it too, out of sight behind Tool Search.
 * @param {RunContext} context
 * @returns {import("openclaw/plugin-sdk/plugin-entry").AnyAgentTool | null}
 */
export function selfCheckTool({ sessionKey = "" }) {
  if (!isEnforcedIn(sessionKey)) return null;
  const isChild = Boolean(childAt(sessionKey)) || sessionKey.includes(":subagent:");
  const draft = { type: "string", description: "The report that you mean to give." };
  return {
    name: "verify_my_work",
    label: "Verify my work",
    description: "For a subagent: runs the checks that your report will face. Call it before your final answer.",
    parameters: /** @type {any} */ ({ type: "object", properties: { draft } }),
    ...(isChild ? { catalogMode: "direct-only" } : {}),
    /** Runs the checks on the calling child's work and draft report, and returns the findings as the tool's result. */
    async execute(_id, /** @type {any} */ params) {
      const text = await checkDraft(sessionKey, params?.draft);
      return { content: [{ type: "text", text }], details: {} };
    },
  };
}

/**
 * True unless the session is in observe mode or under `/verify off`, where `verify_my_work` is not offered.
 * @param {string} session
 */
function isEnforcedIn(session) {
  const child = childAt(session);
  if (child) return child.enforced;
  return seemsEnforcing() && !state().switchedOff.has(session);
}

/**
 * Runs the checks on a child's work and its draft report, and returns what to tell the child.
 * @param {string} session
 * @param {unknown} draft
 * @returns {Promise<string>}
 */
async function checkDraft(session, draft) {
  const child = childAt(session);
  if (!child) return "Only a subagent's work is checked.";
  const findings = await callCore(child, "self_check", { draft }, CHECK_TIMEOUT_MS).catch(warn);
  return findings ?? "The checks cannot run just now.";
}
