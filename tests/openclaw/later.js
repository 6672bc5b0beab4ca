// Stands between a real gateway and the plugin, and makes the gateway look like another version to it.
// The file that IMITATION names holds the members to hide, and whether to offer the later hooks.
import { readFileSync } from "node:fs";
import plugin from "./index.js";
import { state } from "./state.js";

/** Returns a proxy of `target` with the members at some dotted paths replaced. It reads nothing ahead of time. */
function changed(target, changes, prefix = "") {
  const get = (_, key) => {
    const path = prefix + String(key);
    if (Object.hasOwn(changes, path)) return changes[path];
    const holdsAChange = Object.keys(changes).some((each) => each.startsWith(`${path}.`));
    return holdsAChange && target[key] ? changed(target[key], changes, `${path}.`) : target[key];
  };
  return new Proxy({}, { get, set: (_, key, value) => Reflect.set(target, key, value) });
}

/** Returns an `api.on` that imitates `before_model_request` by a text transform, and `run_stopped` by `agent_end`. */
function onWithLaterHooks(api) {
  return (name, hook, options) => {
    if (name === "before_model_request") {
      const from = /(?!)/;
      from[Symbol.replace] = (content) =>
        hook({ payload: { messages: [{ role: "user", content }] } })?.payload.messages[0].content ?? content;
      api.registerTextTransforms({ input: [{ from, to: "" }] });
    } else if (name === "run_stopped") {
      const tellOfStop = ({ success, error }, { sessionKey }) =>
        success || error ? undefined : hook({ source: "client", sessions: [{ sessionKey }], runIds: [] });
      api.on("agent_end", tellOfStop, { priority: 1 });
    } else {
      api.on(name, hook, options);
    }
  };
}

export default {
  ...plugin,
  register(api) {
    const { hidden, laterHooks } = JSON.parse(readFileSync(process.env.IMITATION, "utf8"));
    const changes = {
      "runtime.agent.session.getSessionEntryAsync": async (query) => api.runtime.agent.session.getSessionEntry(query),
      ...(laterHooks && { on: onWithLaterHooks(api) }),
      ...Object.fromEntries(hidden.map((path) => [path, undefined])),
    };
    plugin.register(changed(api, changes));
    if (api.registrationMode === "full") state().modules = changed((state().realModules ??= state().modules), changes);
  },
};
