// Whether OpenClaw can run a finished child again, and with what. Whether it should go back is the core's decision.
import { announces } from "./registry.js";
import { agentIdOf, currentConfig, modelIn, placeIn, readSession, workspaceOf } from "./sessions.js";
import { member } from "./versions.js";

/** @import { Child } from "./types.js" */
/** @typedef {{runId: string, prompt: string, extraSystemPrompt: string, timeoutMs: number}} SecondRun */

/**
 * True if the core wants the child sent back, and a second run can still change what its parent gets.
 * @param {Child} child
 */
export function awaitsSecondRun(child) {
  const { verdict, turn } = child;
  if (!verdict?.isDueBack) return false;
  if (child.seenIn || child.isAnnounced) return false;
  if (turn.isFollowUp || turn.isAside) return false;
  if (turn.wasSecondRunTried || turn.judgedAs !== "completed") return false;
  // OpenClaw keeps a collector's first structured result whatever follows.
  return Boolean(child.isEmbedded) && !child.params.outputSchema;
}

/**
 * True if a child that is finishing now can surely be sent back in a second run, so it needs no revision.
 * @param {Child} child
 */
export async function canCountOnSecondRun(child) {
  if (!child.isEmbedded || child.turn.isFollowUp) return false;
  if (!announces(child) || child.params.cleanup === "delete") return false;
  return Boolean(await prepareSecondRun(child));
}

/**
 * Returns a function that runs a finished child once more in its session, with its model and its tool limits. Returns
 * undefined if that cannot be done: a deleted session has lost its limits, and a sandbox is not set up again here.
 *
 * `subagent.run` is not used, because it takes the first run's place in OpenClaw's records, and OpenClaw then drops
 * the parent's reply to the user.
 * @param {Child} child
 */
export async function prepareSecondRun(child) {
  const { session = "" } = child;
  const runAgent = member("runtime.agent.runEmbeddedAgent");
  if (!runAgent) return undefined;
  const entry = await readSession(session);
  if (!entry) return undefined;
  const place = placeIn(entry, session, child);
  if (place.is_remote) return undefined;

  const agentId = agentIdOf(session);
  const options = {
    agentId,
    sessionKey: session,
    sessionId: entry.sessionId,
    spawnedBy: entry.spawnedBy,
    permissionMode: entry.permissionMode,
    toolOverrides: entry.toolOverrides,
    sessionRoot: entry.sessionRoot,
    execSession: entry,
    workspaceDir: entry.spawnedWorkspaceDir ?? workspaceOf(agentId),
    cwd: place.cwd,
    ...modelIn(entry),
    authProfileId: entry.authProfileOverride,
    thinkLevel: entry.thinkingLevel,
    messageChannel: entry.delivery?.context?.channel,
    messageProvider: entry.delivery?.context?.channel,
    agentAccountId: entry.delivery?.context?.accountId,
    skillsSnapshot: entry.skillsSnapshot,
    senderIsOwner: false,
    disableMessageTool: true,
    // The parent, which waits for this run, holds a place in the usual lane.
    lane: `delegate-verify:${session}`,
  };
  return (/** @type {SecondRun} */ run) => runAgent({ ...run, ...options, config: currentConfig() });
}
