// Reading OpenClaw's messages and tool results.

const SILENT_ANSWER = /^(NO_REPLY|ANNOUNCE_SKIP|REPLY_SKIP)$/i;
/** The two lines that OpenClaw puts before a message from another session. */
const ROUTING_NOTE = /^\[Inter-session message\].*\n.*\n/;
/** Everything but letters and digits, with `&lt;` and `&gt;` taken whole. */
const NOT_A_LETTER = /&[lg]t;|[^\p{L}\p{N}]/gu;

/**
 * Returns a message's content as a list of blocks, even if it is stored as one string.
 * @param {any} message
 * @returns {any[]}
 */
export function blocksOf(message) {
  const content = message?.content ?? [];
  return Array.isArray(content) ? content : [{ type: "text", text: String(content) }];
}

/**
 * Returns the text of a message or a tool result, without its images and tool calls.
 * @param {unknown} message
 */
export function textOf(message) {
  const textBlocks = blocksOf(message).filter((block) => block?.type === "text");
  return textBlocks.map((block) => block.text).join("\n");
}

/**
 * Returns the text of a message from another session, without the lines that say where it is from.
 * @param {unknown} message
 */
export function routedTextOf(message) {
  return textOf(message).replace(ROUTING_NOTE, "");
}

/**
 * True if a model wrote the message. OpenClaw also stores copies of what it delivered under the role `assistant`.
 * @param {any} message
 */
export function isFromModel(message) {
  return message?.role === "assistant" && message.model !== "delivery-mirror";
}

/**
 * True if a model wrote the message and it calls no tool, so that it may be a final answer. Its text can be empty.
 * @param {any} message
 */
export function isAnswer(message) {
  return isFromModel(message) && !blocksOf(message).some((block) => block?.type === "toolCall");
}

/**
 * True if the text is one of the tokens by which an agent tells OpenClaw to say nothing.
 * @param {string} text
 */
export function isSilent(text) {
  return SILENT_ANSWER.test(text.trim());
}

/**
 * True if `text` is OpenClaw's copy of `original`. OpenClaw trims, escapes and cuts what it quotes, so only the first
 * letters and digits are compared.
 * @param {string} original
 * @param {string} text
 */
export function isQuoteOf(original, text) {
  return original !== "" && firstLettersOf(original) === firstLettersOf(text);
}

/**
 * Returns the first 80 letters and digits of a text, by which a trimmed or escaped quote of it is recognised.
 * @param {string} text
 */
function firstLettersOf(text) {
  return text.slice(0, 1000).replace(NOT_A_LETTER, "").slice(0, 80);
}

/**
 * Returns a copy of a tool's result with a block of text added at its end.
 * @template {{content: any[]}} Result
 * @param {Result} result
 * @param {string} text
 * @returns {Result}
 */
export function withAppendedText(result, text) {
  return { ...result, content: [...result.content, { type: "text", text }] };
}
