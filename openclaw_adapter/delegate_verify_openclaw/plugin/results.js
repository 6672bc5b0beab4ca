// Puts envelopes into a parent's tool results, in place of the bare reports that some tools quote.
import { ensureVerdict } from "./ending.js";
import { isEnvelopeOwed, presentEnvelopes } from "./envelopes.js";
import { textOf, withAppendedText } from "./messages.js";
import { ABNORMAL_ENDINGS } from "./outcomes.js";
import { recallChild } from "./recall.js";
import { childAt, childrenOf, isTurnOver, parentAt } from "./registry.js";
import { repairChildren } from "./repair.js";
import { ANONYMOUS_STUB } from "./report.js";
import { awaitsSecondRun } from "./second-run.js";
import { readSession } from "./sessions.js";
import { childTasksOf, statusOfRow, subagentRowsIn } from "./versions.js";

/** @import { Child, RunContext, ToolResultEvent } from "./types.js" */
/** @typedef {keyof typeof QUOTE_FIELDS} QuotingTool */
/** @typedef {Record<string, any>} Row The part of a tool's result that is about one child. */

/** The fields in which each tool quotes a child. The envelope goes into the first. */
const QUOTE_FIELDS = /** @type {const} */ ({
  agents_wait: ["result"],
  sessions_send: ["reply"],
  subagents: ["progressSummary", "terminalSummary"],
});
const NOT_ENDED = ["accepted", "queued", "running", "forbidden"];
const INNER_CALL = "openclaw.nested-tool.v1";
/** `sessions_history` cuts a message that is longer. */
const LONGEST_IN_HISTORY = 4000;

/**
 * Returns the name of the tool that really ran. Under Tool Search, middleware sees only the wrapper, `tool_call`.
 * @param {ToolResultEvent} event
 */
export function innerToolOf({ toolName, args }) {
  if (toolName !== "tool_call") return toolName;
  const qualifiedName = String(args.id ?? args.name);
  return qualifiedName.split(":").at(-1) ?? "";
}

/**
 * True if the tool's result can quote a child's report.
 * @param {string} tool
 * @returns {tool is QuotingTool}
 */
function isQuotingTool(tool) {
  return Object.hasOwn(QUOTE_FIELDS, tool);
}

/**
 * Returns a parent's tool result with envelopes in place of quoted reports, followed by any other envelopes that the
 * parent is owed. Returns undefined if nothing has to change.
 * @param {ToolResultEvent} event
 * @param {RunContext} run
 */
export async function withEnvelopes(event, run) {
  const { sessionKey: parent = "" } = run;
  const tool = innerToolOf(event);
  const canShowReport = isQuotingTool(tool) || tool === "sessions_history";
  if (!canShowReport && !parentAt(parent)) return undefined;
  if (tool !== "sessions_yield") await repairEndedChildren(parent);
  const replaced = isQuotingTool(tool) ? await replaceQuotes(event, tool, run) : undefined;

  // A script's own calls pass no middleware, so the envelopes of its collectors come with its result.
  const includeCollectors = isScript(tool, event.args);
  const owed = childrenOf(parent).filter((child) => isEnvelopeOwed(child, includeCollectors));
  const toAdd = new Set(owed.filter((child) => !awaitsSecondRun(child)));
  if (tool === "sessions_history") {
    const child = await childMissingFromHistory(event);
    if (child) toAdd.add(child);
  }
  if (toAdd.size === 0) return replaced;
  return withAppendedText(replaced ?? event.result, presentEnvelopes([...toAdd], run.runId));
}

/**
 * True if the call runs or awaits a script that can call tools itself. Code Mode's script tool is also named `exec`.
 * @param {string} tool
 * @param {Record<string, any>} args
 */
function isScript(tool, args) {
  if (tool === "exec") return "code" in args;
  return tool === "tool_search_code" || tool === "wait";
}

/**
 * Gives second runs to those of a busy parent's children whose first run OpenClaw has closed. A run started on a child
 * that is still finishing could keep its parent from being woken.
 * @param {string} parent
 */
async function repairEndedChildren(parent) {
  const candidates = childrenOf(parent).filter((child) => child.repairing || awaitsSecondRun(child));
  if (candidates.length === 0) return;
  const tasks = await childTasksOf(parent);
  const ended = [];
  for (const child of candidates) {
    if (child.repairing || (await hasRunSucceeded(child.session ?? "", tasks))) ended.push(child);
  }
  await repairChildren(ended);
}

/**
 * True if OpenClaw has closed a child's run normally, so that a second run can safely start. This is not our verdict.
 * @param {string} session
 * @param {{status: string, childSessionKey?: string}[]} parentsTasks
 */
async function hasRunSucceeded(session, parentsTasks) {
  const tasks = parentsTasks.filter((task) => task.childSessionKey === session);
  if (tasks.length > 0) return tasks.some((task) => task.status === "succeeded");
  return (await readSession(session))?.status === "done";
}

/**
 * Returns the child whose history a `sessions_history` call has read, if that history does not show its whole
 * envelope. The envelope is not there after an abnormal ending, and a long one is cut.
 * @param {ToolResultEvent} event
 */
async function childMissingFromHistory({ toolName, args }) {
  const innerArgs = toolName === "tool_call" ? (args.args ?? args.input) : args;
  if (typeof innerArgs?.sessionKey !== "string") return undefined;
  const child = await recallChild(innerArgs.sessionKey);
  if (!child?.enforced || !child.verdict) return undefined;
  const isWholeInHistory = child.isAnnounced && child.verdict.json.length <= LONGEST_IN_HISTORY;
  return isWholeInHistory ? undefined : child;
}

/**
 * Returns a tool's result with each quoted report replaced by an envelope or a stub, or undefined if it quotes none.
 * @param {ToolResultEvent} event
 * @param {QuotingTool} tool
 * @param {RunContext} run
 */
async function replaceQuotes({ toolName, result }, tool, run) {
  const isWrapped = toolName === "tool_call";
  const shown = parseJson(textOf(result)) ?? structuredClone(result.details);
  const details = isWrapped ? shown?.result?.details : shown;
  if (!details) return undefined;
  const tasks = tool === "subagents" ? await childTasksOf(run.sessionKey ?? "") : [];
  let isChanged = false;
  for (const row of rowsOf(tool, details)) {
    const session = row.sessionKey ?? tasks.find((task) => task.id === row.taskId)?.childSessionKey;
    const child = session ? await recallChild(session) : undefined;
    const isRowChanged = child ? await putEnvelopeInRow(row, child, tool, run) : stubQuotes(row, tool, run.sessionKey);
    if (isRowChanged) isChanged = true;
  }
  if (!isChanged) return undefined;
  // The wrapper shows both the text and the details of the inner result. Once is enough for an envelope.
  return { ...result, ...asToolResult(isWrapped ? { ...shown, result: { details } } : details) };
}

/**
 * Replaces a row's quotes of a child with its envelope, or with a stub while the child is still at work. Returns true
 * if the row was changed.
 * @param {Row} row
 * @param {Child} child
 * @param {QuotingTool} tool
 * @param {RunContext} run
 */
async function putEnvelopeInRow(row, child, tool, run) {
  const hasEnded = await judgeIfEnded(row, child, tool);
  if (!child.enforced || child.turn.isAside) return false;
  const quotedFields = quotedFieldsIn(row, tool);
  const verdict = hasEnded ? child.verdict : undefined;
  if (!verdict && quotedFields.length === 0) return false;
  for (const field of quotedFields) delete row[field];
  const [envelopeField] = QUOTE_FIELDS[tool];
  row[envelopeField] = verdict?.json ?? ANONYMOUS_STUB;
  if (verdict) child.seenIn = run.runId;
  return true;
}

/**
 * If a row shows that a child's turn has ended, gets its verdict, after any second run, and returns true.
 * @param {Row} row
 * @param {Child} child
 * @param {QuotingTool} tool
 */
async function judgeIfEnded(row, child, tool) {
  const status = statusOfRow(row);
  // A task's status is that of the child's first turn, and the status of `sessions_send` is that of the sending.
  const isAboutThisTurn = tool !== "sessions_send" && !child.turn.isFollowUp;
  const abnormalEnding = isAboutThisTurn ? ABNORMAL_ENDINGS[status] : undefined;
  const isCollected = tool === "agents_wait";
  const isKnownToBeOver = isCollected || abnormalEnding !== undefined;
  if (!isKnownToBeOver && mayStillBeWorking(row, child, tool)) return false;
  await ensureVerdict(child, child.turn.judgedAs ? undefined : abnormalEnding);
  if (isCollected || status === "ok") await repairChildren([child]);
  return true;
}

/**
 * True if the row or the child's own hooks show that the turn which the row is about may not be over.
 * @param {Row} row
 * @param {Child} child
 * @param {QuotingTool} tool
 */
function mayStillBeWorking(row, child, tool) {
  const { runId } = child.turn;
  const isAboutAnotherRun = runId !== undefined && row.runId !== runId;
  if (tool === "sessions_send" && isAboutAnotherRun) return true;
  return NOT_ENDED.includes(statusOfRow(row)) || !isTurnOver(child);
}

/**
 * Splits the result of a tool that can quote children's reports into rows, one for each child.
 * @param {QuotingTool} tool
 * @param {Record<string, any>} details
 * @returns {Row[]}
 */
function rowsOf(tool, details) {
  if (tool === "agents_wait") return details.completed ?? [];
  return subagentRowsIn(details) ?? [details];
}

/**
 * Returns the fields in which a row of a tool's result quotes a child's report, so that they can be replaced.
 * @param {Row} row
 * @param {QuotingTool} tool
 */
function quotedFieldsIn(row, tool) {
  return QUOTE_FIELDS[tool].filter((field) => row[field]);
}

/**
 * Replaces the quotes in a row that cannot be given an envelope with a stub, and returns true if it had any. A row
 * with no session may be about any of the parent's children.
 * @param {Row} row
 * @param {QuotingTool} tool
 * @param {string | undefined} parent
 */
function stubQuotes(row, tool, parent) {
  const suspects = row.sessionKey ? [childAt(row.sessionKey)] : childrenOf(parent);
  if (row.runtime === "cli" || !suspects.some((child) => child?.enforced)) return false;
  const quotedFields = quotedFieldsIn(row, tool);
  for (const field of quotedFields) row[field] = ANONYMOUS_STUB;
  return quotedFields.length > 0;
}

/**
 * If a message is the inner result of a wrapped call that quotes reports, returns the message to store instead, with
 * stubs. OpenClaw stores such a result untouched by middleware, and `sessions_list` would show it.
 * @param {any} message
 * @param {string} session
 */
export function withStubsInInnerResult(message, session) {
  if (message?.customType !== INNER_CALL) return undefined;
  const { toolName: tool, result } = message.details;
  if (!isQuotingTool(tool) || !result?.details) return undefined;
  const details = structuredClone(result.details);
  for (const row of rowsOf(tool, details)) stubQuotes(row, tool, session);
  return { ...message, details: { ...message.details, result: { ...result, ...asToolResult(details) } } };
}

/**
 * Rebuilds a tool's result from its edited details, so that its text does not still quote a bare report.
 * @param {unknown} details
 */
function asToolResult(details) {
  return { content: [{ type: "text", text: JSON.stringify(details, null, 2) }], details };
}

/**
 * Returns the value of a JSON text, or undefined if the text is not JSON.
 * @param {string} text
 * @returns {any}
 */
function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
