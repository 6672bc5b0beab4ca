// The judge's questions, put to the user's own model.
import { json } from "node:stream/consumers";
import { GRANT, isDefaultModel } from "./models.js";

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
  const { llm } = api.runtime;
  if (!llm?.complete) throw new Error("this OpenClaw lets no plugin ask its model; set judge_url");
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
  const answer = await llm.complete(request).catch((error) => {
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
 * Adds `openclaw delegate-verify-ask`, by which the commands outside the gateway ask. `openclaw infer` takes its
 * prompt only as an argument, which is limited in size and shown to every user of the machine.
 * @param {Api} api
 */
export function offerAskCommand(api) {
  const name = "delegate-verify-ask";
  const description = "Answer one question of delegate-verify's judge, given as JSON on standard input";
  const answerStandardInput = async () => {
    const question = /** @type {Question} */ (await json(process.stdin));
    const outcome = await askModel(api, question).catch((error) => ({ error: error.message }));
    process.stdout.write(`\n${JSON.stringify({ delegate_verify: outcome })}\n`);
  };
  api.registerCli?.(({ program }) => void program.command(name).description(description).action(answerStandardInput), {
    descriptors: [{ name, description, hasSubcommands: false }],
  });
}
