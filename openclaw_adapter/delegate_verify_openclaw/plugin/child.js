// A child's turns: its brief, and the report that is held back.
import { blocksOf, isAnswer, isSilent, routedTextOf, textOf } from "./host.js";
import { attach } from "./spawn.js";
import {
  announces,
  awaitsChildren,
  childAt,
  hasReported,
  newTurn,
  seemsEnforcing,
  servingChildAt,
  state,
  warn,
} from "./state.js";
import { noteFault, tell } from "./verifier.js";

export const HELD =
  "[delegate-verify is holding this report. Its envelope comes separately; without one, the work is unverified.]";
/** The stub in place of a report, which says whose it is. @param {Child} child */
export const stubOf = ({ handle }) => `${HELD.slice(0, -1)} #${handle.slice(0, 8)}]`;
/** @param {string} text */
export const isStub = (text) => text.startsWith(HELD.slice(0, -1));
export const FOLLOW_UP =
  "delegate-verify wrapped your earlier answers in JSON envelopes. Answer as usual, and never write an envelope.";
export const CHECK_MS = 570_000;

/** @typedef {import("./state.js").Child} Child */
/** @typedef {{kind?: string, sourceSessionKey?: string, sourceTool?: string}} Provenance */

/**
 * Gives the text for the child's system prompt.
 * @param {Child} child
 * @param {{sessionKey?: string, runId?: string, modelId?: string, inputProvenance?: Provenance}} run
 * @param {unknown[]} history before a child's first turn, what it has of its parent's conversation
 */
export async function startTurn(child, { sessionKey = "", runId, modelId, inputProvenance: from }, history) {
  if (!child.turn.runId && history.length > 0) inform(child, "note_given", { text: history.map(textOf).join("\n") });
  // On a busy machine a run can be out of time, and so have its verdict, before it has begun.
  if (runId === child.firstRunId) child.turn.runId ??= runId;
  if (runId !== child.turn.runId) {
    const last = child.turn;
    const isFollowUp = hasReported(child) && from?.sourceSessionKey === child.parent;
    const isContinuation = Boolean(from?.sourceTool?.startsWith("subagent_"));
    const isAside = hasReported(child) && !isFollowUp && !isContinuation;
    child.turn = { ...newTurn(runId), isFollowUp, isAside };
    // Woken by its own children, it is told to stay silent if it has reported already.
    if (isContinuation) child.turn.report = last.report;
  }
  Object.assign(child.turn, { isIdle: false, hasAnswered: false, ending: "completed", detail: "" });
  // A run that sends it back was given its brief.
  if (child.turn.earlierReport !== undefined) return "";
  const brief = child.turn.isAside ? "" : await attach(child, sessionKey, modelId);
  return child.enforced && child.verdict ? `${brief}\n\n${FOLLOW_UP}`.trim() : brief;
}

/** @param {Child} child @param {string} method @param {object} params */
function inform(child, method, params) {
  tell(child, method, params).catch((fault) => noteFault(child, fault));
}

/**
 * What the parent sends its child later is part of the task.
 * @param {{message: any}} event @param {{sessionKey?: string}} context
 */
export function noteSteer({ message }, { sessionKey }) {
  const child = message?.role === "user" ? childAt(sessionKey) : undefined;
  const from = message?.provenance;
  if (child && from?.sourceTool === "sessions_send" && from.sourceSessionKey === child.parent) {
    inform(child, "amend", { text: routedTextOf(message) });
  }
}

/** @param {Child} child @param {{toolName: string, params: Record<string, any>, result?: any}} call */
export function noteYield(child, { toolName, params, result }) {
  if (toolName !== "sessions_yield" || result?.details?.status !== "yielded") return;
  child.turn.isPaused = params.waitFor === "message" && announces(child) && !awaitsChildren(child.session);
}

/** @param {Child} child @param {string} text */
export function keepReport(child, text) {
  if (text.trim() && !isStub(text) && !isSilent(text)) child.turn.report = text;
}

/**
 * Stores a stub in place of the report, so that no later fault can pass the bare claim on. Must be synchronous.
 * @param {{message: any}} event @param {{sessionKey?: string}} context
 */
export function hold({ message }, { sessionKey }) {
  const child = servingChildAt(sessionKey);
  if (!child || !isAnswer(message)) return undefined;
  const text = textOf(message);
  if (!text.trim() || isSilent(text) || text === child.verdict?.json) return undefined;
  keepReport(child, text);
  // With children of its own still out, this is no report yet, and the child needs it in its history.
  if (!child.enforced || awaitsChildren(sessionKey)) return undefined;
  const others = blocksOf(message).filter((block) => block.type !== "text");
  return { message: { ...message, content: [...others, { type: "text", text: stubOf(child) }] } };
}

/**
 * A child gets no tool that its parent lacks, so parents have this one too, out of sight behind Tool Search.
 * @param {{sessionKey?: string}} context
 * @returns {import("openclaw/plugin-sdk/plugin-entry").AnyAgentTool | null}
 */
export function selfCheckTool({ sessionKey = "" }) {
  const known = childAt(sessionKey);
  if (!(known?.enforced ?? (seemsEnforcing() && !state().switchedOff.has(sessionKey)))) return null;
  const draft = { type: "string", description: "The report that you mean to give." };
  return {
    name: "verify_my_work",
    label: "Verify my work",
    description: "For a subagent: runs the checks that your report will face. Call it before your final answer.",
    parameters: /** @type {any} */ ({ type: "object", properties: { draft } }),
    ...((known || sessionKey.includes(":subagent:")) && { catalogMode: "direct-only" }),
    async execute(_id, /** @type {any} */ params) {
      const child = childAt(sessionKey);
      const findings = child
        ? await tell(child, "self_check", { draft: params?.draft }, CHECK_MS).catch(warn)
        : "Only a subagent's work is checked.";
      return { content: [{ type: "text", text: findings ?? "The checks cannot run just now." }], details: {} };
    },
  };
}
