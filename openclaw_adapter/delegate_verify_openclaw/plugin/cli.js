// What the plugin adds to OpenClaw's command line, for delegate-verify's own commands outside the gateway.
import { json } from "node:stream/consumers";
import { askModel } from "./judge.js";
import { BARE_REPORTS_SHOW, describeLosses, loadModules, member, textTransformsOf } from "./versions.js";

/** @import { Api } from "./types.js" */

/** @type {{name: string, description: string, run: (api: Api) => Promise<object>}[]} */
const COMMANDS = [
  {
    // `openclaw infer` takes its prompt only as an argument, which is limited in size and shown to every user.
    name: "delegate-verify-ask",
    description: "Answer one question of delegate-verify's judge, given as JSON on standard input",
    run: async (api) => askModel(api, /** @type {import("./judge.js").Question} */ (await json(process.stdin))),
  },
  {
    name: "delegate-verify-losses",
    description: "List what delegate-verify cannot do on this version of OpenClaw",
    async run(api) {
      await loadModules();
      return { losses: describeLosses(api), without_request_hook: textTransformsOf(api) ? null : BARE_REPORTS_SHOW };
    },
  },
];

/**
 * Adds the plugin's commands to OpenClaw's command line. Each prints its outcome or its error as one line of JSON.
 * @param {Api} api
 */
export function registerCliCommands(api) {
  for (const { name, description, run } of COMMANDS) {
    const printOutcome = async () => {
      const outcome = await run(api).catch((error) => ({ error: error.message }));
      process.stdout.write(`\n${JSON.stringify({ delegate_verify: outcome })}\n`);
    };
    member("registerCli", api)?.(
      ({ program }) => void program.command(name).description(description).action(printOutcome),
      { descriptors: [{ name, description, hasSubcommands: false }] },
    );
  }
}
