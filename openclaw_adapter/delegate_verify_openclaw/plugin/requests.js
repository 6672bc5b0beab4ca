// Rewrites the text of requests on their way to a model, by whichever means this version of OpenClaw has.
import { guarded, state } from "./state.js";
import { onLaterHook, textTransformsOf } from "./versions.js";

/** @import { Api } from "./types.js" */
/** @typedef {(text: string) => string} Rewrite */

/** OpenClaw fails a request if a hook changes any of these. */
const PROTECTED_FIELDS = new Set(
  "tools tool_choice toolConfig functions function_call model access_programs".split(" "),
);

/**
 * Has `rewrite` applied to every text on its way to a model, if OpenClaw allows that.
 * @param {Api} api
 * @param {Rewrite} rewrite
 */
export function rewriteRequests(api, rewrite) {
  const registerTextTransforms = textTransformsOf(api);
  registerTextTransforms?.({ input: [{ from: asPattern(rewrite), to: "" }] });
  if (api.registrationMode === "full") state().rewritesRequests = Boolean(registerTextTransforms);
  const beforeRequest = (/** @type {{payload: unknown}} */ event) => {
    // OpenClaw drops this hook silently if it lacks the permission, so only a call shows that it works.
    state().rewritesRequests = true;
    const payload = rewritePayload(event.payload, rewrite);
    return payload === event.payload ? undefined : { payload };
  };
  onLaterHook(api, "before_model_request", guarded(beforeRequest));
}

/**
 * Returns a RegExp that makes `String.replace` run `rewrite`, because a text transform can only be a pattern and a
 * fixed replacement. Used in any other way, the pattern matches nothing.
 * @param {Rewrite} rewrite
 */
function asPattern(rewrite) {
  class Rewriter extends RegExp {
    /**
     * Rewrites a text bound for a model, when OpenClaw calls `text.replace` with this pattern.
     * @param {string} text
     */
    [Symbol.replace](text) {
      return guarded(rewrite)(text) ?? text;
    }
  }
  return new Rewriter("(?!)");
}

/**
 * Returns a request's payload with `rewrite` applied to each string in it, since every provider has its own shape.
 * The original is not changed, and is itself returned if no string changes.
 * @param {any} value
 * @param {Rewrite} rewrite
 * @returns {unknown}
 */
function rewritePayload(value, rewrite) {
  if (typeof value === "string") return rewrite(value);
  if (!holdsRewritableText(value)) return value;
  let copy;
  for (const [key, inner] of Object.entries(value)) {
    if (PROTECTED_FIELDS.has(key)) continue;
    const rewritten = rewritePayload(inner, rewrite);
    if (Object.is(rewritten, inner)) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...value };
    copy[key] = rewritten;
  }
  return copy ?? value;
}

/**
 * True for an array or a plain object, unless the model itself wrote it. A provider may have signed what its model
 * wrote, and OpenClaw quotes no child there.
 * @param {any} value
 */
function holdsRewritableText(value) {
  if (Array.isArray(value)) return true;
  if (Object.prototype.toString.call(value) !== "[object Object]") return false;
  return !["assistant", "model"].includes(value.role) && value.type !== "reasoning";
}
