// A session's goal. OpenClaw has no hook for goals, so the session is read wherever one may have changed.
import { awaitResults } from "./calls.js";
import { CHECK_MS } from "./child.js";
import { entryOf } from "./host.js";
import { freshLines } from "./notice.js";
import { begin, close, covers, open } from "./own.js";
import { childAt, ownWorkAt, state, tellUser, warn } from "./state.js";
import { tell } from "./verifier.js";

const CLAIM = "The goal is complete.";
const STOP = "Do not mark the goal as complete. Stop here, and tell the user what is not done.";

/** Brings Python up to date with the session's goal. @param {string} session */
export function followGoal(session) {
  const { following, scopes } = state();
  if (!session || childAt(session) || !(scopes.includes("goals") || ownWorkAt(session)?.goalId)) return undefined;
  const step = Promise.resolve(following.get(session))
    .then(() => follow(session))
    .catch(warn)
    .finally(() => following.get(session) === step && following.delete(session));
  following.set(session, step);
  return step;
}

/** @param {string} session */
async function follow(session) {
  const { python, startedAt } = state();
  const goal = (await entryOf(session))?.goal;
  const isOpen = Boolean(goal) && goal.status !== "complete";
  const own = ownWorkAt(session);
  if (own?.goalId && !(isOpen && own.goalId === goal.id && covers("goals", session))) await end(own, goal);
  await python.call("set_goal", { parent: session, text: isOpen ? goal.objective : null });
  const current = ownWorkAt(session);
  if (!isOpen || !covers("goals", session) || current?.kind === "cron") return;
  // What was done for it before a restart is not on record.
  const fresh = { goalId: goal.id, isLate: goal.createdAt < startedAt };
  const watched = current?.goalId ? current : open(session, "goal", goal.objective, fresh);
  watched.isPaused = goal.status !== "active";
  if (!(await begin(watched))) close(watched);
}

/** @param {import("./state.js").OwnWork} own @param {{id: string, status: string} | undefined} goal the session's */
async function end(own, goal) {
  const isSame = goal?.id === own.goalId;
  // No tool call completed it, so a person did.
  if (isSame && goal?.status === "complete" && own.isBegun && !own.mayComplete) {
    tellUser(own.session, await tell(own, "overrule", {}, CHECK_MS).catch(warn));
  }
  if (own.isBegun) tellUser(own.session, await freshLines(own.session));
  close(own);
  if (!isSame) await state().python.call("set_goal", { parent: own.session, text: null });
}

/** For the agent's system prompt. @param {string} session @returns {Promise<string | undefined>} */
export async function termsFor(session) {
  const own = ownWorkAt(session);
  return own?.isBegun && !own.isPaused ? tell(own, "terms").catch(warn) : undefined;
}

/** Refuses `update_goal` while a check fails. @param {string} session @param {Record<string, any>} params */
export async function gate(session, { status, note }) {
  if (String(status).trim() !== "complete") return undefined;
  await followGoal(session);
  const own = ownWorkAt(session);
  if (!own?.goalId) return undefined;
  await awaitResults(own);
  const report = typeof note === "string" && note.trim() ? note : CLAIM;
  const answer = await tell(own, "gate", { report, complete: Boolean(own.isEmbedded) }, CHECK_MS).catch((error) => ({
    notice: `delegate-verify: this goal is unverified: ${error.message}`,
  }));
  tellUser(session, answer.notice);
  const blockReason = answer.needs_the_user ? `${answer.notice}\n${STOP}` : answer.refusal;
  own.mayComplete = !blockReason;
  return blockReason ? { block: true, blockReason } : undefined;
}
