// The `/verify` command.
import { CHECK_MS } from "./child.js";
import { followGoal } from "./goal.js";
import { hear, isFromTheUser } from "./hearing.js";
import { isFromTheOwner, placeOf } from "./host.js";
import { guideFor } from "./parent.js";
import { childrenOf, state, warn } from "./state.js";
import { member } from "./versions.js";

/** @typedef {import("./state.js").Api} Api */
/** @typedef {import("openclaw/plugin-sdk/plugin-entry").PluginCommandContext} Command */

/** @param {Api} api @param {(command: Command) => Promise<string>} answer */
export function offerCommand(api, answer) {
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

/** @param {Command} command */
export async function answerCommand(command) {
  const { sessionKey: parent = "", args: text = "" } = command;
  await followGoal(parent);
  const isOwner = (await isFromTheOwner(command).catch(warn)) === true;
  await hear(parent);
  const isUser = await isFromTheUser(command, isOwner);
  const params = { parent, text, cwd: await projectFolderOf(parent), is_owner: isOwner, is_user: isUser };
  // A draft may wait for the judge's model.
  const answer = state().python.call("chat", params, CHECK_MS);
  return answer.finally(() => guideFor(parent));
}

/**
 * Where `/verify rules keep` looks for a project. An agent sits in its own workspace and sends its children to a
 * project, so the latest child tells best.
 * @param {string} session
 */
async function projectFolderOf(session) {
  const child = childrenOf(session).findLast((each) => each.session);
  const { cwd, is_remote: isRemote } = await placeOf(child?.session ?? session, child);
  return isRemote ? null : cwd;
}
