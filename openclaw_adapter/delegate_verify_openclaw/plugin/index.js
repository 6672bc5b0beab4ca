// Connects OpenClaw's hooks to the plugin. Every rule is in the Python process.
import { record, screen, withAdvice } from "./calls.js";
import { CHECK_MS, hold, noteSteer, noteYield, selfCheckTool, startTurn } from "./child.js";
import { offerCliCommands } from "./cli.js";
import { answerCommand, offerCommand } from "./command.js";
import { noteDelivered, noteJob, noticeInDelivery, openCronRun } from "./cron.js";
import { finalize, noteAttemptEnd, noteRunEnd, noteStop } from "./ending.js";
import { followGoal, gate, termsFor } from "./goal.js";
import { hear } from "./hearing.js";
import { mayChangeThings, noteWorkspace, withText } from "./host.js";
import { noteModel, shareModel } from "./models.js";
import { noteMessageCall, noteSent, noticeInMessage, noticeInReply, noticeInTranscript } from "./notice.js";
import { begin, endTurn, noteAnswer, noteOwnEnding, openTurn } from "./own.js";
import { addEnvelopes, endConversation, guideFor, noteHeardOf, reminderFor, storeEnvelope } from "./parent.js";
import { rewriteQuotes } from "./quotes.js";
import { noteCorrection, sendBackNow } from "./repair.js";
import { storeWithoutQuotes, toolOf, withEnvelopes } from "./results.js";
import { runPython } from "./service.js";
import { attach, beginSpawn, claim, noteReceipt, taskIn } from "./spawn.js";
import { adopt, childAt, childrenOf, noteIdle, ownWorkAt, servingChildAt, state, warn } from "./state.js";
import { markTyped, noteInbound } from "./typed.js";
import { recall } from "./verifier.js";
import { member, missingPermission, rewriteRequests, watchStops } from "./versions.js";

const ID = "delegate-verify";
// Above every deadline of the plugin's own: a tool hook that OpenClaw has to time out blocks the tool.
const PATIENT = { timeoutMs: CHECK_MS + 30_000 };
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

/**
 * @param {{toolName: string, params: Record<string, any>, toolCallId?: string, toolKind?: string}} call
 * @param {{sessionKey?: string, agentId?: string, runId?: string, channelId?: string}} context
 */
async function beforeTool(call, context) {
  const { sessionKey: session = "", runId } = context;
  await state().following.get(session);
  const child = servingChildAt(session);
  const own = ownWorkAt(session);
  if (child) await attach(child, session);
  // While a goal is paused, the user may ask for things outside its limits.
  const worker = child ?? (own && !own.isPaused && (await begin(own)) ? own : undefined);
  const answer = await (call.toolName === "update_goal" ? gate(session, call.params) : worker && screen(worker, call));
  if (call.toolName === "message") noteMessageCall(call.params, context);
  const spawned = !answer && call.toolName === "sessions_spawn" ? await beginSpawn(call, context) : undefined;
  const agent = child ?? state().parents.get(session);
  if (agent && mayChangeThings(call.toolName)) agent.changedThingsIn = runId;
  return answer ?? spawned;
}

/** @param {Api} api */
function watchTools(api) {
  api.on("before_tool_call", guarded(beforeTool), PATIENT);
  api.on(
    "after_tool_call",
    guarded((event, { sessionKey = "" }) => {
      if (event.toolName === "sessions_spawn") noteReceipt(event);
      const child = servingChildAt(sessionKey);
      const own = ownWorkAt(sessionKey);
      if (child) noteYield(child, event);
      const worker = child ?? (own?.isBegun ? own : undefined);
      if (worker) record(worker, event);
      if (event.toolName === "create_goal" || event.toolName === "update_goal") void followGoal(sessionKey);
    }),
  );
  member("registerAgentToolResultMiddleware", api)?.(
    guarded(async (event, run) => {
      const child = servingChildAt(run.sessionKey);
      const advised = child?.enforced ? await withAdvice(child, event) : undefined;
      const result = (await withEnvelopes({ ...event, result: advised ?? event.result }, run)) ?? advised;
      return result && { result };
    }),
  );
  member("registerTool", api)?.(guarded(selfCheckTool), { name: "verify_my_work" });
}

/** @param {Api} api */
function watchTurns(api) {
  api.on(
    "before_prompt_build",
    guarded(async (event, run) => {
      const { prompt, messages } = event;
      const session = run.sessionKey;
      if (!session) return undefined;
      noteIdle(session, false);
      noteModel(session, run.modelProviderId, run.modelId);
      const child = childAt(session) ?? (await claim(session, prompt)) ?? (await recall(session, taskIn(prompt)));
      const brief = child && (await startTurn(child, run, messages));
      // Most children never delegate, so they are spared the guide until they do.
      const guide = (!servingChildAt(session) || childrenOf(session).length > 0) && (await guideFor(session));
      if (!child) {
        await noteWorkspace(run);
        await followGoal(session);
        await (run.trigger === "cron" ? openCronRun(prompt, run) : openTurn(event, run));
      }
      await shareModel(session);
      return {
        appendSystemContext: [brief, guide, await termsFor(session)].filter(Boolean).join("\n\n") || undefined,
        ...(await addEnvelopes(prompt, run, messages)),
      };
    }),
    PATIENT,
  );
  api.on(
    "model_call_started",
    guarded(({ sessionKey = "", runId, sessionId, provider, model }) => {
      const parent = state().parents.get(sessionKey);
      for (const each of [childAt(sessionKey), parent, parent?.own]) if (each) each.isEmbedded = true;
      const agent = servingChildAt(sessionKey) ?? parent;
      if (agent && sessionId) agent.modelCall = { runId, sessionId };
      // A run may have moved to a fallback model.
      noteModel(sessionKey, provider, model);
      return shareModel(sessionKey);
    }),
  );
  api.on(
    "before_message_write",
    guarded((event, context) => {
      noteSteer(event, context);
      noteAnswer(event, context.sessionKey ?? "");
      noteCorrection(event, context.sessionKey ?? "");
      noteHeardOf(event, context.sessionKey ?? "");
      sendBackNow(event, context);
    }),
  );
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
      const reason = reminder || (await (child ? finalize(child, event, run, canRevise) : endTurn(session)));
      if (!reason) return undefined;
      // OpenClaw's own wording tells the model to use no tools unless asked.
      return { action: /** @type {const} */ ("revise"), reason: `${reason}\nUse tools as needed.` };
    }),
    PATIENT,
  );
  api.on(
    "before_dispatch",
    // A goal from before a restart has to be known before a person's command ends it.
    guarded(async ({ content }, { sessionKey = "" }) => {
      if (/^\s*\/goal/i.test(content)) await followGoal(sessionKey);
    }),
  );
  api.on("cron_changed", guarded(noteJob));
  rewriteRequests(api, rewriteQuotes);
}

/** @param {Api} api */
function watchTheUser(api) {
  // No other hook says that a message was forwarded.
  api.on("reply_dispatch", guarded(noteInbound), FIRST);
  // The mark has to fit the text as other plugins leave it.
  api.on("before_message_write", guarded(markTyped), LAST);
  // A compaction may move the session to a new transcript.
  api.on(
    "before_compaction",
    guarded(async (_, { sessionKey }) => void (sessionKey && (await hear(sessionKey)))),
  );
}

/** @param {Api} api */
function watchEndings(api) {
  api.on(
    "agent_end",
    guarded(async (event, run) => {
      noteOwnEnding(event, run.sessionKey ?? "");
      noteIdle(run.sessionKey, true);
      await noteAttemptEnd(event, run);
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
  watchStops(api, guarded(noteStop));
  api.on("session_end", guarded(endConversation));
  // Each plugin is handed the reply as the one before left it, so the last word keeps both.
  api.on("reply_payload_sending", guarded(noticeInReply), { ...LAST, ...PATIENT });
  // Here each is handed the original. Going last would undo another plugin's rewriting, such as a redaction.
  api.on(
    "message_sending",
    guarded(async (event, context) => (await noticeInDelivery(event)) ?? noticeInMessage(event, context)),
    { ...FIRST, ...PATIENT },
  );
  api.on("message_sent", guarded(noteSent));
  api.on("message_sent", guarded(noteDelivered));
}

/** @param {Api} api @param {string} permission */
function sayItIsOff(api, permission) {
  const text =
    `delegate-verify is OFF, and no subagent's result is verified: plugins.entries.${ID}.hooks.${permission} ` +
    `is not true. To mend it, run \`openclaw config set plugins.entries.${ID}.hooks.${permission} true\` ` +
    "and restart the gateway.";
  if (api.registrationMode === "full") api.logger.error(text);
  offerCommand(api, async () => text);
  member("registerAgentToolResultMiddleware", api)?.((event) => {
    if (toolOf(event) !== "sessions_spawn" || api.pluginConfig?.mode === "observe") return undefined;
    return { result: withText(event.result, `Tell the user: ${text}`) };
  });
}

export default {
  id: ID,
  name: ID,
  /** @param {Api} api */
  register(api) {
    offerCliCommands(api);
    if (api.registrationMode === "cli-metadata") return;
    adopt(api);
    const permission = missingPermission(api, ID);
    if (permission) return sayItIsOff(api, permission);
    watchTools(api);
    watchTurns(api);
    watchTheUser(api);
    watchEndings(api);
    runPython(api, ID);
    offerCommand(api, answerCommand);
  },
};
