// The judge's questions, put to the user's own model.

const GRANT = "plugins.entries.delegate-verify.llm.allowModelOverride";

/** @typedef {{instructions: string, text: string, schema: object, model: string, timeout: number}} Question */

/** @param {import("./state.js").Api} api @param {Question} question */
export async function askModel({ runtime: { llm } }, { instructions, text, schema, model, timeout }) {
  if (!llm?.complete) throw new Error("this OpenClaw lets no plugin ask its model; set judge_url");
  const signal = AbortSignal.timeout(Math.ceil(timeout * 1000));
  const messages = [{ role: /** @type {const} */ ("user"), content: text }];
  const request = { messages, systemPrompt: instructions, purpose: "delegate-verify judge", signal };
  /** @param {object} more */
  const complete = (more) =>
    llm.complete({ ...request, ...(model && { model }), ...more }).catch((error) => {
      const lacksGrant = model && error?.code === "LLM_COMPLETION_NOT_AUTHORIZED";
      throw lacksGrant ? new Error(`judge_model needs ${GRANT} to be true: ${error.message}`) : error;
    });
  const shape = { type: "json_schema", json_schema: { name: "answer", schema, strict: true } };
  let answer = await complete({ responseFormat: shape });
  // Some providers refuse a schema, and OpenClaw does not say why a call failed. The instructions state the shape too.
  if (answer.stopReason === "error" && !signal.aborted) answer = await complete({});
  if (answer.stopReason === "error") throw new Error(`${answer.provider}/${answer.model} answered with an error`);
  if (answer.stopReason === "aborted") throw new Error(`${answer.provider}/${answer.model} did not answer in time`);
  return { text: answer.text, tokens: answer.usage?.totalTokens || undefined };
}
