// Tool results that would show the parent a bare report get the envelope instead.
import { HELD } from "./child.js";
import { settle } from "./ending.js";
import { ENDINGS, hasFinished, textOf, withText } from "./host.js";
import { isOver, isOwed, present } from "./parent.js";
import { mayGoBack, sendBackLate } from "./repair.js";
import { childAt, childrenOf, state } from "./state.js";
import { recall } from "./verifier.js";
import { statusOf, subagentRowsIn, tasksOf } from "./versions.js";

const INNER_CALL = "openclaw.nested-tool.v1";

/** The fields in which each tool quotes a child. */
const QUOTING = {
  agents_wait: ["result"],
  sessions_send: ["reply"],
  subagents: ["progressSummary", "terminalSummary"],
};

/** @typedef {import("./state.js").Child} Child */
/** @typedef {{toolName: string, args: Record<string, any>, result: {content: any[], details: any}}} Event */
/** @typedef {{sessionKey?: string, runId?: string}} Run */

/** Under Tool Search, middleware sees only the wrapper. @param {Event} event */
export const toolOf = ({ toolName, args }) =>
  toolName === "tool_call" ? (String(args.id ?? args.name).split(":").at(-1) ?? "") : toolName;

/** @param {Event} event @param {Run} run */
export async function withEnvelopes(event, run) {
  const tool = toolOf(event);
  const isQuoting = Object.hasOwn(QUOTING, tool);
  const isHistory = tool === "sessions_history";
  if (!isQuoting && !isHistory && !state().parents.has(run.sessionKey ?? "")) return undefined;
  if (tool !== "sessions_yield") await sendBackEnded(run.sessionKey ?? "");
  const replaced = isQuoting ? await replaceQuotes(event, /** @type {keyof QUOTING} */ (tool), run) : undefined;
  const result = replaced ?? event.result;
  // A script's own calls pass no middleware, so the envelopes of its collectors come with its result.
  const isScript = tool === "tool_search_code" || tool === "wait" || (tool === "exec" && "code" in event.args);
  const due = new Set(childrenOf(run.sessionKey).filter((child) => isOwed(child, isScript) && !child.turn.isDueBack));
  const read = isHistory ? await childBehind(event) : undefined;
  // History lacks the envelope after an abnormal ending, and cuts a long one.
  if (read?.verdict && (!read.isAnnounced || read.verdict.json.length > 4000)) due.add(read);
  return due.size === 0 ? replaced : withText(result, present([...due], run.runId));
}

/** A run started on a child that is still finishing could keep its parent from being woken. @param {string} parent */
async function sendBackEnded(parent) {
  const due = childrenOf(parent).filter((child) => child.repairing || mayGoBack(child));
  if (due.length === 0) return;
  const tasks = await tasksOf(parent);
  const ended = [];
  for (const child of due) {
    if (child.repairing || (await hasFinished(child.session ?? "", tasks))) ended.push(child);
  }
  await sendBackLate(ended);
}

/** @param {Event} event */
async function childBehind({ toolName, args }) {
  const session = (toolName === "tool_call" ? (args.args ?? args.input) : args)?.sessionKey;
  const child = typeof session === "string" ? await recall(session) : undefined;
  return child?.enforced ? child : undefined;
}

/** @param {Event} event @param {keyof QUOTING} tool @param {Run} run */
async function replaceQuotes({ toolName, result }, tool, run) {
  const isWrapped = toolName === "tool_call";
  const shown = parsed(textOf(result)) ?? structuredClone(result.details);
  const details = isWrapped ? shown?.result?.details : shown;
  if (!details) return undefined;
  const rows = rowsOf(tool, details);
  const tasks = tool === "subagents" ? await tasksOf(run.sessionKey ?? "") : [];
  let isChanged = false;
  for (const row of rows) {
    const session = row.sessionKey ?? tasks.find((task) => task.id === row.taskId)?.childSessionKey;
    const child = session ? await recall(session) : undefined;
    if (child ? await replaceInRow(row, child, tool, run) : holdQuotes(row, tool, run.sessionKey)) isChanged = true;
  }
  if (!isChanged) return undefined;
  // The wrapper shows both the text and the details of the inner result. Once is enough for an envelope.
  return { ...result, ...asResult(isWrapped ? { ...shown, result: { details } } : details) };
}

/** @param {Record<string, any>} row @param {Child} child @param {string} tool */
async function settleIfOver(row, child, tool) {
  const status = statusOf(row);
  const isEarlierTurn = tool === "sessions_send" && row.runId !== child.turn.runId && child.turn.runId !== undefined;
  const isUnderWay = isEarlierTurn || ["accepted", "queued", "running", "forbidden"].includes(status);
  // A task's status is that of the child's first turn.
  const ending = tool === "sessions_send" || child.turn.isFollowUp ? undefined : ENDINGS[status];
  const isOverNow = tool === "agents_wait" || ending !== undefined || (!isUnderWay && isOver(child));
  if (isOverNow) await settle(child, child.turn.judgedAs ? undefined : ending);
  if (isOverNow && (tool === "agents_wait" || status === "ok")) await sendBackLate([child]);
  return isOverNow;
}

/** @param {Record<string, any>} row @param {Child} child @param {keyof QUOTING} tool @param {Run} run */
async function replaceInRow(row, child, tool, run) {
  const isOverNow = await settleIfOver(row, child, tool);
  if (!child.enforced || child.turn.isAside) return false;
  const quoted = QUOTING[tool].filter((field) => row[field]);
  const verdict = isOverNow ? child.verdict : undefined;
  if (!verdict && quoted.length === 0) return false;
  for (const field of quoted) delete row[field];
  row[QUOTING[tool][0] ?? ""] = verdict?.json ?? HELD;
  if (verdict) child.seenIn = run.runId;
  return true;
}

/** @param {string} tool @param {Record<string, any>} details @returns {Record<string, any>[]} */
function rowsOf(tool, details) {
  if (tool === "agents_wait") return details.completed ?? [];
  return subagentRowsIn(details) ?? [details];
}

/**
 * Takes a report out of a row that cannot be given its envelope. A row with no session may be any child's.
 * @param {Record<string, any>} row @param {keyof QUOTING} tool @param {string | undefined} parent
 */
function holdQuotes(row, tool, parent) {
  const suspects = row.sessionKey ? [childAt(row.sessionKey)] : childrenOf(parent);
  if (row.runtime === "cli" || !suspects.some((child) => child?.enforced)) return false;
  const quoted = QUOTING[tool].filter((field) => row[field]);
  for (const field of quoted) row[field] = HELD;
  return quoted.length > 0;
}

/**
 * OpenClaw also stores the inner result of a wrapped call, untouched by middleware, and `sessions_list` shows it.
 * @param {{message: any}} event @param {{sessionKey?: string}} context
 */
export function storeWithoutQuotes({ message }, { sessionKey }) {
  const { toolName: tool, result } = message?.customType === INNER_CALL ? message.details : {};
  if (!Object.hasOwn(QUOTING, tool) || !result?.details) return undefined;
  const details = structuredClone(result.details);
  for (const row of rowsOf(tool, details)) holdQuotes(row, tool, sessionKey);
  return { message: { ...message, details: { ...message.details, result: { ...result, ...asResult(details) } } } };
}

/** @param {unknown} details */
const asResult = (details) => ({ content: [{ type: "text", text: JSON.stringify(details, null, 2) }], details });

/** @param {string} text @returns {any} */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
