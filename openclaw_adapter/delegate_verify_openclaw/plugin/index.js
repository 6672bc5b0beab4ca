// Connects OpenClaw's hooks to the plugin. Every rule is in the Python process.
import { CHECK_MS, hold, noteSteer, record, screen, selfCheckTool, startTurn } from "./child.js";
import { finalize, noteAttemptEnd, noteRunEnd } from "./ending.js";
import { mayChangeThings } from "./host.js";
import { noteSent, noticeInMessage, noticeInReply, noticeInTranscript } from "./notice.js";
import { addEnvelopes, endConversation, guideFor, reminderFor, storeEnvelope } from "./parent.js";
import { quoteRewriter } from "./quotes.js";
import { storeWithoutQuotes, toolOf, withEnvelopes } from "./results.js";
import { beginSpawn, claim, noteReceipt, taskIn } from "./spawn.js";
import { adopt, childAt, childrenOf, noteIdle, servingChildAt, state, warn } from "./state.js";
import { recall } from "./verifier.js";

const ID = "delegate-verify";
const RELOAD_MS = 30_000;
// Above every deadline of the plugin's own: a tool hook that OpenClaw has to time out blocks the tool.
const TOOL_HOOK = { timeoutMs: 300_000 };
const TURN_HOOK = { timeoutMs: CHECK_MS + 30_000 };
const FIRST = { priority: 1_000_000 };
const LAST = { priority: -1_000_000 };

/** @typedef {import("./state.js").Api} Api */

/**
 * A hook that throws blocks the tool, and middleware that throws destroys its result.
 * @template {unknown[]} Args
 * @template Result
 * @param {(...args: Args) => Result} hook
 * @returns {(...args: Args) => Result | undefined}
 */
function guarded(hook) {
  return (...args) => {
    try {
      const result = hook(...args);
      return result instanceof Promise ? /** @type {Result} */ (result.catch(warn)) : result;
    } catch (error) {
      warn(error);
      return undefined;
    }
  };
}

/** @param {Api} api */
function watchTools(api) {
  api.on(
    "before_tool_call",
    guarded((event, context) => {
      const child = servingChildAt(context.sessionKey);
      const agent = child ?? state().parents.get(context.sessionKey ?? "");
      if (agent && mayChangeThings(event.toolName)) agent.changedThingsIn = context.runId;
      const spawn = () => (event.toolName === "sessions_spawn" ? beginSpawn(event, context) : undefined);
      return child ? screen(child, event).then((block) => block ?? spawn()) : spawn();
    }),
    TOOL_HOOK,
  );
  api.on(
    "after_tool_call",
    guarded((event, context) => {
      if (event.toolName === "sessions_spawn") noteReceipt(event);
      const child = servingChildAt(context.sessionKey);
      if (child) record(child, event);
    }),
  );
  api.registerAgentToolResultMiddleware(guarded(withEnvelopes));
  api.registerTool(guarded(selfCheckTool), { name: "verify_my_work" });
}

/** @param {Api} api */
function watchTurns(api) {
  api.on(
    "before_prompt_build",
    guarded(async ({ prompt, messages }, run) => {
      const session = run.sessionKey;
      if (!session) return undefined;
      noteIdle(session, false);
      const child = childAt(session) ?? (await claim(session, prompt)) ?? (await recall(session, taskIn(prompt)));
      const brief = child && (await startTurn(child, run, messages));
      // Most children never delegate, so they are spared the guide until they do.
      const guide = (!servingChildAt(session) || childrenOf(session).length > 0) && (await guideFor(session));
      return {
        appendSystemContext: [brief, guide].filter(Boolean).join("\n\n") || undefined,
        ...(await addEnvelopes(prompt, run)),
      };
    }),
    TURN_HOOK,
  );
  api.on("model_call_started", (event) => {
    const child = childAt(event.sessionKey);
    if (child) child.isEmbedded = true;
  });
  api.on("before_message_write", guarded(noteSteer));
  api.on(
    "before_message_write",
    guarded((event, context) => hold(event, context) ?? storeEnvelope(event) ?? storeWithoutQuotes(event, context)),
  );
  api.on(
    "before_agent_finalize",
    guarded(async (event, run) => {
      const session = run.sessionKey ?? "";
      const child = servingChildAt(session);
      const canRevise = (child ?? state().parents.get(session))?.changedThingsIn !== run.runId;
      const reminder = canRevise ? await reminderFor(session) : undefined;
      const reason = reminder || (child && (await finalize(child, event, run, canRevise)));
      if (!reason) return undefined;
      // OpenClaw's own wording tells the model to use no tools unless asked.
      return { action: /** @type {const} */ ("revise"), reason: `${reason}\nUse tools as needed.` };
    }),
    TURN_HOOK,
  );
  api.registerTextTransforms({ input: [quoteRewriter] });
}

/** @param {Api} api */
function watchEndings(api) {
  api.on(
    "agent_end",
    guarded(async (event, run) => {
      noteAttemptEnd(event, run);
      noteIdle(run.sessionKey, true);
      await noticeInTranscript(run);
    }),
  );
  api.on(
    "subagent_progress",
    guarded(async (event) => {
      if (event.phase === "ended") await noteRunEnd(event.childSessionKey, event);
    }),
  );
  api.on(
    "subagent_ended",
    guarded((event) => noteRunEnd(event.targetSessionKey, event)),
  );
  api.on("session_end", guarded(endConversation));
  // Each plugin is handed the reply as the one before left it, so the last word keeps both.
  api.on("reply_payload_sending", guarded(noticeInReply), LAST);
  // Here each is handed the original. Going last would undo another plugin's rewriting, such as a redaction.
  api.on("message_sending", guarded(noticeInMessage), FIRST);
  api.on("message_sent", guarded(noteSent));
}

/** @param {Api} api */
function runPython(api) {
  api.registerService({
    id: ID,
    start() {
      clearTimeout(state().stopping);
      void guideFor("");
    },
    // A change of config stops the plugin and starts it again, and running children must keep their evidence.
    stop() {
      clearTimeout(state().stopping);
      state().stopping = setTimeout(() => state().python.stop(), RELOAD_MS).unref();
    },
  });
}

/** @param {Api} api @param {(session: string, text: string) => Promise<string>} answer */
function offerCommand(api, answer) {
  api.registerCommand({
    name: "verify",
    description: "See and steer what delegate-verify checked",
    acceptsArgs: true,
    handler: async ({ sessionKey = "", args = "" }) => ({
      text: await answer(sessionKey, args).catch(
        (error) => `delegate-verify is not working: ${error.message}. Run \`delegate-verify doctor\`.`,
      ),
    }),
  });
}

/** Without these permissions OpenClaw drops the hooks that matter, with one line in its log. @param {Api} api */
function missingPermission(api) {
  const hooks = api.config.plugins?.entries?.[ID]?.hooks;
  if (hooks?.allowConversationAccess !== true) return "allowConversationAccess";
  return hooks.allowPromptInjection === false ? "allowPromptInjection" : undefined;
}

/** @param {Api} api @param {string} permission */
function sayItIsOff(api, permission) {
  const text =
    `delegate-verify is OFF, and no subagent's result is verified: plugins.entries.${ID}.hooks.${permission} ` +
    `is not true. To mend it, run \`openclaw config set plugins.entries.${ID}.hooks.${permission} true\` ` +
    "and restart the gateway.";
  if (api.registrationMode === "full") api.logger.error(text);
  offerCommand(api, async () => text);
  api.registerAgentToolResultMiddleware((event) => {
    if (toolOf(event) !== "sessions_spawn" || api.pluginConfig?.mode === "observe") return undefined;
    const content = [...event.result.content, { type: /** @type {const} */ ("text"), text: `Tell the user: ${text}` }];
    return { result: { ...event.result, content } };
  });
}

export default {
  id: ID,
  name: ID,
  /** @param {Api} api */
  register(api) {
    adopt(api);
    const permission = missingPermission(api);
    if (permission) return sayItIsOff(api, permission);
    watchTools(api);
    watchTurns(api);
    watchEndings(api);
    runPython(api);
    offerCommand(api, (parent, text) => state().python.call("chat", { parent, text }).finally(() => guideFor(parent)));
  },
};
