// Which model each session runs on, and whether OpenClaw lets the judge ask it.
import { currentConfig, modelIn, readSession } from "./sessions.js";
import { PLUGIN_ID, setBounded, state } from "./state.js";
import { member } from "./versions.js";

/** @import { Api, Model } from "./types.js" */

/** The setting by which a user lets the plugin ask another model than the default. */
export const GRANT = `plugins.entries.${PLUGIN_ID}.llm.allowModelOverride`;
const MOST_SESSIONS = 5_000;
/** Providers that are on this machine unless the config gives them an address. */
const LOCAL_PROVIDERS = ["ollama", "lmstudio", "vllm", "sglang", "llama-cpp", "llmman", "ds4"];
const UNKNOWN_MODEL = {
  name: "",
  how_to_allow: "OpenClaw did not say which model that is, so set judge_model or judge_url.",
};

/**
 * Remembers which model a session is running on, so that the judge can ask that same model.
 * @param {string} session
 * @param {string | undefined} provider
 * @param {string | undefined} model
 */
export function noteModel(session, provider, model) {
  if (!session) return;
  if (provider && model) setBounded(state().models, session, `${provider}/${model}`, MOST_SESSIONS);
}

/**
 * Describes a session's model for the core: its name, its address, and what the user must do if the judge may not ask
 * it yet.
 * @param {string} session
 * @returns {Promise<Model>}
 */
export async function describeModel(session) {
  const name = state().models.get(session) ?? (await readStoredModel(session));
  if (!name) return UNKNOWN_MODEL;
  const url = providerUrlOf(name);
  const hasGrant = currentConfig().plugins?.entries?.[PLUGIN_ID]?.llm?.allowModelOverride === true;
  if (hasGrant || isDefaultModel(state().api, name)) return { name, url };
  return { name, url, how_to_allow: `To allow it, run \`openclaw config set ${GRANT} true\`.` };
}

/**
 * Returns the address of a model's provider, by which the core tells a local model from a remote one. Returns "" if
 * it is not known.
 * @param {string} name The model, as `provider/model`.
 */
function providerUrlOf(name) {
  const [provider = ""] = name.split("/");
  const configured = currentConfig().models?.providers?.[provider]?.baseUrl;
  if (configured) return configured;
  return LOCAL_PROVIDERS.includes(provider) ? "http://localhost" : "";
}

/**
 * Returns the `provider/model` in a session's stored entry, for a session that this process has not seen run.
 * @param {string} session
 */
async function readStoredModel(session) {
  if (!session) return undefined;
  const { provider, model } = modelIn((await readSession(session)) ?? {});
  return provider && model ? `${provider}/${model}` : undefined;
}

/**
 * True if a completion that names no model is sure to go to this model. It goes to the system agent's. With no system
 * agent, OpenClaw picks an agent by rules of its own, so all agents must have this model as their default.
 * The judge may ask the default model without the user's grant.
 * @param {Api} api
 * @param {string} name The model, as `provider/model`.
 */
export function isDefaultModel(api, name) {
  const cfg = currentConfig(api);
  const systemAgent = cfg.agents?.defaults?.systemAgent?.agentId;
  const agentIds = systemAgent ? [systemAgent] : Object.keys(cfg.agents?.entries ?? {});
  if (agentIds.length === 0) agentIds.push("main");
  return agentIds.every((agentId) => {
    const byDefault = member("runtime.modelConfig.resolveDefaultModelForAgent", api)?.({ cfg, agentId });
    return `${byDefault?.provider}/${byDefault?.model}` === name;
  });
}
