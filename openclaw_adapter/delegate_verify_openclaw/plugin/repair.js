// Sends a finished child back in a second run. OpenClaw refuses its own revision after any side effect.
import { randomUUID } from "node:crypto";
import { NEVER_WRITE_ENVELOPES } from "./child.js";
import { callCore } from "./core.js";
import { ensureVerdict } from "./ending.js";
import { newTurn } from "./registry.js";
import { awaitsSecondRun, prepareSecondRun } from "./second-run.js";
import { warn } from "./state.js";

/** @import { Child } from "./types.js" */

/** For all second runs together. It leaves time for the checks within the 10 minutes that OpenClaw gives a hook. */
const REPAIR_MS = 420_000;
/** OpenClaw says this only in a child's first run. */
const ROLE =
  "You are a subagent. Do only your task, and contact nobody unless it says so. Your last reply is your report.";

/**
 * Gives a second run to each child that the core wants sent back, side by side, and waits for their new verdicts. The
 * caller is a hook of the parent's, so the parent waits too.
 * @param {Child[]} children
 */
export async function repairChildren(children) {
  const deadline = Date.now() + REPAIR_MS;
  for (const child of children) {
    child.repairing ??= repairChild(child, deadline)
      .catch(warn)
      .finally(() => delete child.repairing);
  }
  await Promise.all(children.map((child) => child.repairing));
}

/**
 * Runs a child again for as long as the core wants it sent back and there is time.
 * @param {Child} child
 * @param {number} deadline
 */
async function repairChild(child, deadline) {
  while (awaitsSecondRun(child) && Date.now() < deadline) await runAgain(child, deadline);
}

/**
 * Runs a child once more with the core's findings as its prompt, and gets the verdict on that run. If the run never
 * starts, the earlier verdict stands and no repair attempt is used up.
 * @param {Child} child
 * @param {number} deadline
 */
async function runAgain(child, deadline) {
  const earlierTurn = child.turn;
  earlierTurn.wasSecondRunTried = true;
  const startRun = await prepareSecondRun(child);
  if (!startRun) return;
  const prompt = await callCore(child, "review", { report: earlierTurn.report, complete: true }, REPAIR_MS);
  if (!prompt) return;

  const runId = randomUUID();
  // Started from within the parent's prompt hook, the run fires no prompt hook of its own.
  const extraSystemPrompt = [ROLE, await child.brief, NEVER_WRITE_ENVELOPES].join("\n\n");
  child.turn = { ...newTurn(runId), isIdle: false, earlierReport: earlierTurn.earlierReport ?? earlierTurn.report };
  const timeoutMs = Math.max(deadline - Date.now(), 1);
  try {
    const outcome = await startRun({ runId, prompt, extraSystemPrompt, timeoutMs });
    const hasTimedOut = outcome?.meta.aborted && !child.turn.judgedAs;
    await ensureVerdict(child, hasTimedOut ? "timeout" : undefined);
  } catch (error) {
    warn(error);
    const hasRun = child.turn.isIdle;
    if (hasRun) {
      await ensureVerdict(child, child.turn.judgedAs ? undefined : "error");
    } else {
      child.turn = earlierTurn;
      await callCore(child, "take_back");
    }
  }
}
