// The judge's questions, put to the user's own model.
import { GRANT, isDefaultModel } from "./models.js";
import { member } from "./versions.js";

/** @typedef {import("./state.js").Api} Api */
/**
 * @typedef {object} Question
 * @property {string} instructions
 * @property {string} text
 * @property {object} schema empty to send none
 * @property {string} model the `judge_model` setting
 * @property {string} [agent_model] the model to ask if that is empty; with neither, it is OpenClaw's default
 * @property {number} timeout
 */

/** Makes one request. OpenClaw tries no other model if it fails. @param {Api} api @param {Question} question */
export async function askModel(api, { instructions, text, schema, model: judgeModel, agent_model: own, timeout }) {
  const complete = member("runtime.llm.complete", api);
  if (!complete) throw new Error("this OpenClaw lets no plugin ask its model; set judge_url");
  // Naming a model needs the grant, even if it is the default.
  const model = judgeModel || (own && !isDefaultModel(api, own) ? own : undefined);
  const shape = { type: "json_schema", json_schema: { name: "answer", schema, strict: true } };
  const request = {
    messages: [{ role: /** @type {const} */ ("user"), content: text }],
    systemPrompt: instructions,
    purpose: "delegate-verify judge",
    signal: AbortSignal.timeout(Math.ceil(timeout * 1000)),
    model,
    responseFormat: Object.keys(schema).length > 0 ? shape : undefined,
  };
  const answer = await complete(request).catch((error) => {
    const lacksGrant = model && error?.code === "LLM_COMPLETION_NOT_AUTHORIZED";
    throw lacksGrant ? new Error(`asking ${model} needs ${GRANT} to be true: ${error.message}`) : error;
  });
  const { inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, totalTokens } = answer.usage ?? {};
  return {
    model: `${answer.provider}/${answer.model}`,
    text: answer.text,
    stop_reason: answer.stopReason ?? "",
    tokens: totalTokens,
    prompt_tokens: inputTokens + cacheReadTokens + cacheWriteTokens,
  };
}
