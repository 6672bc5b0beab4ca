// Registers the plugin's hooks with OpenClaw. Every rule is in the Python process.
import { registerCliCommands } from "./cli.js";
import { answerVerifyCommand, registerVerifyCommand } from "./command.js";
import { endConversation } from "./conversation.js";
import { addLinesToDelivery, noteJobChange, noteShortfallSent } from "./cron.js";
import { noteRunEnd, noteStop } from "./ending.js";
import { syncGoal } from "./goal.js";
import { syncUserMessages } from "./hearing.js";
import { withAppendedText } from "./messages.js";
import { addLinesToMessage, addLinesToReply, noteLinesSent } from "./notice.js";
import { CHECK_TIMEOUT_MS } from "./python.js";
import { rewriteQuotes } from "./quotes.js";
import { rewriteRequests } from "./requests.js";
import { innerToolOf } from "./results.js";
import {
  afterAttempt,
  beforeFinalize,
  beforePromptBuild,
  noteModelCall,
  observeMessage,
  replaceBareReport,
} from "./run-hooks.js";
import { selfCheckTool } from "./self-check.js";
import { registerPythonService } from "./service.js";
import { adoptApi, guarded, PLUGIN_ID } from "./state.js";
import { afterToolCall, beforeToolCall, changeToolResult } from "./tool-hooks.js";
import { markTypedWords, noteInbound } from "./typed.js";
import { member, missingPermission, watchStops } from "./versions.js";

/** @import { Api } from "./types.js" */

// Above every timeout of the plugin's own, because a tool hook that OpenClaw has to time out blocks the tool.
const LONG_TIMEOUT = { timeoutMs: CHECK_TIMEOUT_MS + 30_000 };
const RUN_FIRST = { priority: 1_000_000 };
const RUN_LAST = { priority: -1_000_000 };
const GOAL_COMMAND = /^\s*\/goal/i;

/**
 * Registers the hooks that screen and record tool calls, and the plugin's own tool.
 * @param {Api} api
 */
function watchTools(api) {
  api.on("before_tool_call", guarded(beforeToolCall), LONG_TIMEOUT);
  api.on("after_tool_call", guarded(afterToolCall));
  member("registerAgentToolResultMiddleware", api)?.(guarded(changeToolResult));
  member("registerTool", api)?.(guarded(selfCheckTool), { name: "verify_my_work" });
}

/**
 * Registers the hooks that follow an agent's run from its prompt to its final answer.
 * @param {Api} api
 */
function watchRuns(api) {
  api.on("cron_changed", guarded(noteJobChange));
  api.on("before_prompt_build", guarded(beforePromptBuild), LONG_TIMEOUT);
  api.on("model_call_started", guarded(noteModelCall));
  // These are two hooks, so that a fault in the first cannot let a bare report be stored.
  api.on("before_message_write", guarded(observeMessage));
  api.on("before_message_write", guarded(replaceBareReport));
  api.on("before_agent_finalize", guarded(beforeFinalize), LONG_TIMEOUT);
  rewriteRequests(api, rewriteQuotes);
}

/**
 * Registers the hooks that tell of the end of a run or a conversation.
 * @param {Api} api
 */
function watchEndings(api) {
  api.on("agent_end", guarded(afterAttempt));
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
  watchStops(api, guarded(noteStop));
  api.on("session_end", guarded(endConversation));
}

/**
 * Registers the hooks that follow what the user says.
 * @param {Api} api
 */
function watchIncomingMessages(api) {
  // No other hook says that a message was forwarded.
  api.on("reply_dispatch", guarded(noteInbound), RUN_FIRST);
  // The mark has to fit the text as other plugins leave it.
  api.on("before_message_write", guarded(markTypedWords), RUN_LAST);
  // A goal from before a restart has to be known before a person's command ends it.
  api.on(
    "before_dispatch",
    guarded(async ({ content }, { sessionKey = "" }) => {
      if (GOAL_COMMAND.test(content)) await syncGoal(sessionKey);
    }),
  );
  // A compaction may move the session to a new transcript.
  api.on(
    "before_compaction",
    guarded(async (_, { sessionKey }) => {
      if (sessionKey) await syncUserMessages(sessionKey);
    }),
  );
}

/**
 * Registers the hooks that add the core's lines to what the user is sent.
 * @param {Api} api
 */
function watchOutgoingMessages(api) {
  // Each plugin is handed the reply as the one before left it, so going last keeps everybody's changes.
  api.on("reply_payload_sending", guarded(addLinesToReply), { ...RUN_LAST, ...LONG_TIMEOUT });
  // Here each plugin is handed the original. Going last would undo another plugin's rewriting, such as a redaction.
  api.on(
    "message_sending",
    guarded(async (event, context) => (await addLinesToDelivery(event, context)) ?? addLinesToMessage(event, context)),
    { ...RUN_FIRST, ...LONG_TIMEOUT },
  );
  api.on("message_sent", guarded(noteLinesSent));
  api.on("message_sent", guarded(noteShortfallSent));
}

/**
 * Says that nothing is verified because a permission is missing: in the log, in answer to `/verify`, and in the result
 * of each spawn.
 * @param {Api} api
 * @param {string} permission
 */
function reportMissingPermission(api, permission) {
  const setting = `plugins.entries.${PLUGIN_ID}.hooks.${permission}`;
  const text =
    `delegate-verify is OFF, and no subagent's result is verified: ${setting} is not true. ` +
    `To mend it, run \`openclaw config set ${setting} true\` and restart the gateway.`;
  if (api.registrationMode === "full") api.logger.error(text);
  registerVerifyCommand(api, async () => text);
  member("registerAgentToolResultMiddleware", api)?.((event) => {
    if (innerToolOf(event) !== "sessions_spawn" || api.pluginConfig?.mode === "observe") return undefined;
    return { result: withAppendedText(event.result, `Tell the user: ${text}`) };
  });
}

export default {
  id: PLUGIN_ID,
  name: PLUGIN_ID,
  /**
   * Registers the plugin's commands and hooks. OpenClaw calls this several times in one process.
   * @param {Api} api
   */
  register(api) {
    registerCliCommands(api);
    if (api.registrationMode === "cli-metadata") return;
    adoptApi(api);
    const permission = missingPermission(api, PLUGIN_ID);
    if (permission) {
      reportMissingPermission(api, permission);
      return;
    }
    watchTools(api);
    watchRuns(api);
    watchEndings(api);
    watchIncomingMessages(api);
    watchOutgoingMessages(api);
    registerPythonService(api);
    registerVerifyCommand(api, answerVerifyCommand);
  },
};
