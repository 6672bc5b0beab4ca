// Puts the core's questions to the user's own model.
import { GRANT, isDefaultModel } from "./models.js";
import { member } from "./versions.js";

/** @import { Api } from "./types.js" */
/**
 * @typedef {object} Question
 * @property {string} instructions
 * @property {string} text
 * @property {object} schema The answer's JSON Schema, or an empty object to send none.
 * @property {string} model The `judge_model` setting.
 * @property {string} [agent_model] The model to ask if `model` is empty. With neither, OpenClaw's default is asked.
 * @property {number} timeout In seconds.
 */

/**
 * Makes one request to a model, and returns the answer with its token counts. OpenClaw tries no other model if the
 * request fails.
 * @param {Api} api
 * @param {Question} question
 */
export async function askModel(api, question) {
  const complete = member("runtime.llm.complete", api);
  if (!complete) throw new Error("this OpenClaw lets no plugin ask its model; set judge_url");
  const { instructions, text, schema, timeout } = question;
  const model = modelToName(api, question);
  const schemaFormat = { type: "json_schema", json_schema: { name: "answer", schema, strict: true } };
  const request = {
    messages: [{ role: /** @type {const} */ ("user"), content: text }],
    systemPrompt: instructions,
    purpose: "delegate-verify judge",
    signal: AbortSignal.timeout(Math.ceil(timeout * 1000)),
    model,
    responseFormat: Object.keys(schema).length > 0 ? schemaFormat : undefined,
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

/**
 * Returns the model that a request has to name, or undefined if OpenClaw's default is the right one. Naming any model
 * needs the user's grant, so the default is never named.
 * @param {Api} api
 * @param {Question} question
 */
function modelToName(api, { model: judgeModel, agent_model: agentModel }) {
  if (judgeModel) return judgeModel;
  if (!agentModel || isDefaultModel(api, agentModel)) return undefined;
  return agentModel;
}
