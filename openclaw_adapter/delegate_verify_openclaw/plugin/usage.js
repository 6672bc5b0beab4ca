// Tells the core of a worker's requests to its model: when they are made, to which model, and what they use.
import { notifyCore } from "./core.js";
import { isFromModel } from "./messages.js";
import { describeModel } from "./models.js";
import { servingChildAt, workerAt } from "./registry.js";

/**
 * Tells the core that the worker in a session is calling its model, and so has read why any earlier call was blocked.
 * Only then does repeating that call count as insisting on it.
 * @param {string} session
 */
export function reportTurn(session) {
  const worker = workerAt(session);
  if (worker) notifyCore(worker, "note_turn", {});
}

/**
 * Tells the core the model of the child or top-level run in a session, if it has changed. The judge may ask that model.
 * @param {string} session
 */
export async function reportModel(session) {
  const worker = workerAt(session);
  if (!worker) return;
  const model = await describeModel(session);
  if (JSON.stringify(model) === JSON.stringify(worker.reportedModel)) return;
  worker.reportedModel = model;
  notifyCore(worker, "note_model", { model });
}

/**
 * Tells the core the tokens and the cost of a message that a child's model has written. The judge's and the draft's
 * answers are stored in no session, so they never come here.
 * @param {any} message
 * @param {string} session
 */
export function reportUsage(message, session) {
  const child = servingChildAt(session);
  if (!child || !isFromModel(message)) return;
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0, cost } = message.usage ?? {};
  const tokens = input + output + cacheRead + cacheWrite;
  if (tokens === 0) return;
  // OpenClaw gives a cost of 0 for a model whose price it does not know.
  notifyCore(child, "note_usage", { tokens, cost: cost?.total > 0 ? cost.total : null });
}
