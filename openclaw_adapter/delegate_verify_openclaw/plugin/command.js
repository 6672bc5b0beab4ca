// The `/verify` command.
import { addressOf, isFromTheOwner } from "./chats.js";
import { refreshGuide } from "./conversation.js";
import { syncGoal } from "./goal.js";
import { isFromTheUser, syncUserMessages } from "./hearing.js";
import { CHECK_TIMEOUT_MS } from "./python.js";
import { childrenOf } from "./registry.js";
import { readPlace } from "./sessions.js";
import { state, warn } from "./state.js";
import { member } from "./versions.js";

/** @import { Api, Command } from "./types.js" */

/**
 * Registers `/verify` with OpenClaw. If `answer` fails, the user is told why.
 * @param {Api} api
 * @param {(command: Command) => Promise<string>} answer
 */
export function registerVerifyCommand(api, answer) {
  member("registerCommand", api)?.({
    name: "verify",
    description: "See and steer what delegate-verify checked",
    acceptsArgs: true,
    // It can undo a child's work and lift a stop.
    requireAuth: true,
    handler: async (command) => ({
      text: await answer(command).catch(
        (error) => `delegate-verify is not working: ${error.message}. Run \`delegate-verify doctor\`.`,
      ),
    }),
  });
}

/**
 * Returns the core's answer to a `/verify` command, after telling it the session's goal, the user's messages and who
 * is asking.
 * @param {Command} command
 */
export async function answerVerifyCommand(command) {
  const { sessionKey: parent = "", args: text = "", channel, from } = command;
  await syncGoal(parent);
  const isOwner = (await isFromTheOwner(command).catch(warn)) === true;
  await syncUserMessages(parent);
  const params = {
    parent,
    text,
    cwd: await projectFolderOf(parent),
    is_owner: isOwner,
    is_user: await isFromTheUser(command, isOwner),
    // `from` names the chat, in a group too. On some chat apps `to` is the bot.
    address: from ? addressOf(channel, from) : undefined,
  };
  try {
    // `/verify draft` may wait for a model.
    return await state().python.call("chat", params, CHECK_TIMEOUT_MS);
  } finally {
    // The command may have switched checking on or off.
    await refreshGuide(parent);
  }
}

/**
 * Returns the folder in which `/verify rules keep` looks for a project, or null if that is on another machine. An
 * agent sits in its own workspace and sends its children to a project, so the latest child's folder tells best.
 * @param {string} session
 */
async function projectFolderOf(session) {
  const latestChild = childrenOf(session).findLast((child) => child.session);
  const place = await readPlace(latestChild?.session ?? session, latestChild);
  return place.is_remote ? null : place.cwd;
}
