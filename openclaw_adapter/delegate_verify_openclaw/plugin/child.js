// A child's turns: its brief, its tool calls, and the report that is held back.
import { blocksOf, isAnswer, isSilent, textOf } from "./host.js";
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
const FOLLOW_UP =
  "delegate-verify wrapped your earlier answers in JSON envelopes. Answer as usual, and never write an envelope.";
export const CHECK_MS = 570_000;

/** @typedef {import("./state.js").Child} Child */
/** @typedef {{kind?: string, sourceSessionKey?: string, sourceTool?: string}} Provenance */

/**
 * Gives the text for the child's system prompt.
 * @param {Child} child
 * @param {{sessionKey?: string, runId?: string, modelId?: string, inputProvenance?: Provenance}} run
 */
export async function startTurn(child, { sessionKey = "", runId, modelId, inputProvenance: from }) {
  if (runId !== child.turn.runId) {
    const last = child.turn;
    const isFollowUp = hasReported(child) && from?.sourceSessionKey === child.parent;
    const isContinuation = Boolean(from?.sourceTool?.startsWith("subagent_"));
    const isAside = hasReported(child) && !isFollowUp && !isContinuation;
    child.turn = { ...newTurn(runId), isFollowUp, isAside };
    // Woken by its own children, it is told to stay silent if it has reported already.
    if (isContinuation) child.turn.report = last.report;
  }
  Object.assign(child.turn, { isIdle: false, ending: "completed", detail: "" });
  const brief = child.turn.isAside ? "" : await attach(child, sessionKey, modelId);
  return child.enforced && child.verdict ? `${brief}\n\n${FOLLOW_UP}`.trim() : brief;
}

/** @param {Child} child @param {{toolName: string, params: object, toolCallId?: string, toolKind?: string}} call */
export async function screen(child, { toolName: tool, params, toolCallId: id, toolKind: kind }) {
  try {
    await attach(child, child.session ?? "");
    const reason = await tell(child, "screen", { call: { id, tool, params, kind } });
    return reason ? { block: true, blockReason: reason } : undefined;
  } catch (error) {
    noteFault(child, error);
    return undefined;
  }
}

/**
 * @param {Child} child
 * @param {{toolName: string, params: Record<string, any>, toolCallId?: string, result?: any, error?: string}} call
 */
export function record(child, { toolName: tool, params, toolCallId: id, result, error }) {
  if (tool === "sessions_yield" && result?.details?.status === "yielded") {
    child.turn.isPaused = params.waitFor === "message" && announces(child) && !awaitsChildren(child.session);
  }
  // Images stay behind.
  const text = typeof result === "string" ? result : textOf(result);
  const call = { id, tool, params, text, details: result?.details, error };
  tell(child, "record", { call }).catch((fault) => noteFault(child, fault));
}

/** @param {Child} child @param {string} text */
export function keepReport(child, text) {
  if (text.trim() && text !== HELD && !isSilent(text)) child.turn.report = text;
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
  const content = [...blocksOf(message).filter((block) => block.type !== "text"), { type: "text", text: HELD }];
  return { message: { ...message, content } };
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
