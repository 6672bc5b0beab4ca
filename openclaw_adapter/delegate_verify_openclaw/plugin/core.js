// Calls to the core about one child or top-level run. The Python process may have been restarted since the last call.
import { messageOf, PROCESS_GONE, UNKNOWN_CHILD } from "./errors.js";
import { syncUserMessages } from "./hearing.js";
import { describeModel } from "./models.js";
import { state, warn } from "./state.js";

/** @import { Worker } from "./types.js" */

/**
 * Calls a method of the core about a worker, and returns the result. If the Python process has died or does not know
 * the worker, the worker is registered again and the call is retried once.
 * @param {Worker} worker
 * @param {string} method
 * @param {object} [params]
 * @param {number} [timeoutMs]
 */
export async function callCore(worker, method, params, timeoutMs) {
  const call = () => state().python.call(method, { child: worker.handle, ...params }, timeoutMs);
  try {
    return await call();
  } catch (error) {
    const { code } = /** @type {{code?: number}} */ (error);
    if (code !== UNKNOWN_CHILD && code !== PROCESS_GONE) throw error;
  }
  await registerAgain(worker);
  return call();
}

/**
 * Tells a new Python process about a worker that started before it, and whose earlier calls it has therefore missed.
 * @param {Worker} worker
 */
async function registerAgain(worker) {
  const { python } = state();
  // Only a top-level run has a kind. Any other worker is a child.
  if ("kind" in worker) {
    const model = await describeModel(worker.session);
    await python.call("begin_run", { ...worker.beginParams, own_model: model, complete: false });
    return;
  }
  const { handle, parent, params, cwd, session } = worker;
  const models = { parent_model: await describeModel(parent), child_model: await describeModel(session ?? "") };
  await syncUserMessages(parent);
  await python.call("recover", { child: handle, parent, params, cwd, session, ...models });
}

/**
 * Tells the core something about a worker, without waiting for an answer. A failure is noted as a fault.
 * @param {Worker} worker
 * @param {string} method
 * @param {object} params
 */
export function notifyCore(worker, method, params) {
  callCore(worker, method, params).catch((error) => noteFault(worker, error));
}

/**
 * Logs an error of the plugin's, and reports it to the core, so that the worker's result cannot pass as verified.
 * @param {Worker} worker
 * @param {unknown} error
 */
export function noteFault(worker, error) {
  warn(error);
  callCore(worker, "note_fault", { reason: messageOf(error) }).catch(() => {});
}
