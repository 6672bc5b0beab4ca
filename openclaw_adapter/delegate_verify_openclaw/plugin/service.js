// What starts and stops with the gateway: the Python process, and its way to OpenClaw's model.
import { AsyncLocalStorage } from "node:async_hooks";
import { refreshGuide } from "./conversation.js";
import { askModel } from "./judge.js";
import { PLUGIN_ID, state, warn } from "./state.js";
import { describeLosses, loadModules, member } from "./versions.js";

/** @import { Api } from "./types.js" */

const RELOAD_MS = 30_000;

/** Starts the Python process, lets it ask OpenClaw's model, and logs what this version of OpenClaw lacks. */
async function start() {
  const shared = state();
  clearTimeout(shared.stopTimer);
  // OpenClaw refuses a question from the async context of a turn or a reload that has ended, and Python may have been
  // started within one. So every question is asked in the context of the gateway's first start.
  const runInStartContext = (shared.runInStartContext ??= AsyncLocalStorage.snapshot());
  shared.python.askModel = (question) => runInStartContext(() => askModel(shared.api, question));
  void refreshGuide("");
  // The modules are loaded ahead of time, since a synchronous hook cannot wait for one.
  await loadModules();
  for (const loss of describeLosses(shared.api)) warn(loss);
}

/**
 * Stops the Python process, unless the plugin is started again within 30 s. A change of config stops and starts the
 * plugin, and running children must keep their evidence through that.
 */
function stop() {
  clearTimeout(state().stopTimer);
  state().stopTimer = setTimeout(() => state().python.stop(), RELOAD_MS).unref();
}

/**
 * Has the Python process start and stop with the gateway.
 * @param {Api} api
 */
export function registerPythonService(api) {
  const registerService = member("registerService", api);
  if (registerService) registerService({ id: PLUGIN_ID, start, stop });
  else api.on("gateway_start", start);
}
