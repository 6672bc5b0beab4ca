// What starts and stops with the gateway: the Python process, and its way to OpenClaw's model.
import { AsyncLocalStorage } from "node:async_hooks";
import { askModel } from "./judge.js";
import { guideFor } from "./parent.js";
import { state, warn } from "./state.js";
import { loadModules, lossesOf, member } from "./versions.js";

const RELOAD_MS = 30_000;

async function start() {
  clearTimeout(state().stopping);
  // The Python process may have been started within some turn, whose authority has ended since. So has that of a
  // reload, which starts the service again: OpenClaw would refuse every question asked from there.
  const asService = (state().inFirstStart ??= AsyncLocalStorage.snapshot());
  state().python.ask = (question) => asService(() => askModel(state().api, question));
  void guideFor("");
  // Ahead of time, since a synchronous hook cannot wait for a module.
  await loadModules();
  for (const loss of lossesOf(state().api)) warn(loss);
}

/** A change of config stops the plugin and starts it again, and running children must keep their evidence. */
function stop() {
  clearTimeout(state().stopping);
  state().stopping = setTimeout(() => state().python.stop(), RELOAD_MS).unref();
}

/** @param {import("./state.js").Api} api @param {string} id */
export function runPython(api, id) {
  const registerService = member("registerService", api);
  if (registerService) registerService({ id, start, stop });
  else api.on("gateway_start", start);
}
