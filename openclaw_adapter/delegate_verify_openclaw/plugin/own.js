// The top-level agent's own work: a goal, a cron run or a turn. A session has at most one of them at a time.
import { randomUUID } from "node:crypto";
import { closeCalls } from "./calls.js";
import { CHECK_MS } from "./child.js";
import { endingOf, isAnswer, isSilent, placeOf, textOf } from "./host.js";
import { modelOf } from "./models.js";
import { freshLines } from "./notice.js";
import { awaitsChildren, ownWorkAt, parentAt, release, state, tellUser, warn } from "./state.js";
import { tell } from "./verifier.js";

/** @typedef {import("./state.js").OwnWork} OwnWork */

/** @param {string} scope @param {string} session */
export const covers = (scope, session) => state().scopes.includes(scope) && !state().switchedOff.has(session);

/**
 * Costs nothing until `begin`.
 * @param {string} session @param {OwnWork["kind"]} kind @param {string} task @param {Partial<OwnWork>} [more]
 */
export function open(session, kind, task, more) {
  close(ownWorkAt(session));
  /** @type {OwnWork} */
  const own = { handle: randomUUID(), session, kind, task, openCalls: new Map(), report: "", ...more };
  return (parentAt(session).own = own);
}

/** Takes the baseline, once. False if the work is not watched after all. @param {OwnWork} own */
export function begin(own) {
  const take = async () => {
    const { handle: child, session, kind, task, model, isLate } = own;
    own.opening = { child, session, kind, task, model, place: await placeOf(session) };
    const params = { ...own.opening, own_model: await modelOf(session), complete: !isLate };
    return (own.isBegun = await state().python.call("begin_run", params, CHECK_MS));
  };
  return (own.begun ??= take().catch(warn).then(Boolean));
}

/** @param {OwnWork | undefined} own */
export function close(own) {
  if (!own) return;
  if (ownWorkAt(own.session) === own) delete parentAt(own.session).own;
  release(own.session);
  if (own.begun) state().python.call("forget", { child: own.handle }).catch(() => {});
}

/** Judges the work. Gives the lines for the user if it, or a child of its, fell short. @param {OwnWork} own */
export async function conclude(own) {
  if (!(await begin(own))) return undefined;
  await closeCalls(own);
  const { ending = "completed", detail = "" } = own;
  // To say nothing is an answer here, and what the agent sent by the message tool is its reply.
  const report = isSilent(own.report) || !own.report ? (own.sent ?? "NO_REPLY") : own.report;
  const params = { report, ending, detail, complete: Boolean(own.isEmbedded) };
  return /** @type {Promise<string | undefined>} */ (tell(own, "conclude", params, CHECK_MS));
}

/** @param {{message: any}} event @param {string} session */
export function noteAnswer({ message }, session) {
  const own = ownWorkAt(session);
  if (own && isAnswer(message)) own.report = textOf(message).trim();
}

/** @param {{messages: any[], success: boolean, error?: string}} event @param {string} session */
export function noteOwnEnding(event, session) {
  Object.assign(ownWorkAt(session) ?? {}, endingOf(event));
}

/**
 * A turn runs from a person's message to the reply, through any wait for children.
 * @param {{prompt: string, currentUserMessage?: string, messages: unknown[]}} event
 * @param {{sessionKey?: string, runId?: string, modelId?: string, trigger?: string, inputProvenance?: any}} run
 */
export function openTurn({ prompt, currentUserMessage, messages }, run) {
  const { sessionKey: session = "", runId, modelId: model, trigger = "user" } = run;
  const own = ownWorkAt(session);
  if (trigger !== "user" || run.inputProvenance?.kind === "inter_session") return;
  if (own && (own.kind !== "turn" || own.runId === runId)) return;
  if (!covers("turns", session)) return close(own);
  open(session, "turn", currentUserMessage ?? prompt, { runId, model, history: messages });
}

/** @param {string} session */
export async function endTurn(session) {
  const own = ownWorkAt(session);
  if (own?.kind !== "turn" || awaitsChildren(session)) return;
  try {
    if (!own.begun && !(await state().python.call("claims_work", { reply: own.report }))) return;
    if (await begin(own)) await tell(own, "note_given", { text: (own.history ?? []).map(textOf).join("\n") });
    tellUser(session, await conclude(own));
    if (own.isBegun) tellUser(session, await freshLines(session));
  } finally {
    close(own);
  }
}
