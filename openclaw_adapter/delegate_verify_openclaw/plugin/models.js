// Which model each session runs on, and whether OpenClaw lets the judge ask it.
import { config, entryOf } from "./host.js";
import { ownWorkAt, remember, servingChildAt, state } from "./state.js";
import { noteFault, tell } from "./verifier.js";
import { member } from "./versions.js";

export const GRANT = "plugins.entries.delegate-verify.llm.allowModelOverride";
const MOST_SESSIONS = 5_000;
/** Providers that are on this machine unless the config gives them an address. */
const LOCAL_PROVIDERS = ["ollama", "lmstudio", "vllm", "sglang", "llama-cpp", "llmman", "ds4"];
const UNNAMED = {
  name: "the agent's model",
  how_to_allow: "OpenClaw did not say which model that is, so set judge_model or judge_url.",
};

/** @typedef {import("./state.js").Api} Api */
/** @typedef {{name: string, url?: string, how_to_allow?: string}} Model its name is `provider/model` */

/** @param {string} session @param {string | undefined} provider @param {string | undefined} id */
export function noteModel(session, provider, id) {
  if (session && provider && id) remember(state().models, session, `${provider}/${id}`, MOST_SESSIONS);
}

/** Tells Python the model of the work in this session, if that is news. @param {string} session */
export async function shareModel(session) {
  const own = ownWorkAt(session);
  const worker = servingChildAt(session) ?? (own?.isBegun ? own : undefined);
  if (!worker) return;
  const model = await modelOf(session);
  if (JSON.stringify(model) === JSON.stringify(worker.sharedModel)) return;
  worker.sharedModel = model;
  tell(worker, "note_model", { model }).catch((fault) => noteFault(worker, fault));
}

/** @param {string} session @returns {Promise<Model>} */
export async function modelOf(session) {
  const name = state().models.get(session) ?? (await storedModelOf(session));
  if (!name) return UNNAMED;
  const [provider = ""] = name.split("/");
  const usualUrl = LOCAL_PROVIDERS.includes(provider) ? "http://localhost" : "";
  const url = config().models?.providers?.[provider]?.baseUrl || usualUrl;
  const hasGrant = config().plugins?.entries?.["delegate-verify"]?.llm?.allowModelOverride === true;
  if (hasGrant || isDefaultModel(state().api, name)) return { name, url };
  return { name, url, how_to_allow: `To allow it, run \`openclaw config set ${GRANT} true\`.` };
}

/** For a session whose run this process has not seen. @param {string} session */
async function storedModelOf(session) {
  const entry = (session && (await entryOf(session))) || {};
  const provider = entry.providerOverride ?? entry.modelProvider;
  const id = entry.modelOverride ?? entry.model;
  return provider && id ? `${provider}/${id}` : undefined;
}

/**
 * Whether a completion that names no model goes to this one. It goes to the system agent's. With none set, OpenClaw
 * picks an agent by rules of its own, so all of them must agree.
 * @param {Api} api @param {string} name
 */
export function isDefaultModel(api, name) {
  const cfg = config(api);
  const systemAgent = cfg.agents?.defaults?.systemAgent?.agentId;
  const candidates = systemAgent ? [systemAgent] : Object.keys(cfg.agents?.entries ?? {});
  return (candidates.length > 0 ? candidates : ["main"]).every((agentId) => {
    const usual = member("runtime.modelConfig.resolveDefaultModelForAgent", api)?.({ cfg, agentId });
    return `${usual?.provider}/${usual?.model}` === name;
  });
}
