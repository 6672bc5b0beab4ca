// What the scripts of the `node` fixture start with.
import { record, screen } from "./calls.js";
import { HELD } from "./child.js";
import { settle } from "./ending.js";
import { rewriteQuotes as rewrite } from "./quotes.js";
import { beginSpawn, claim, noteReceipt } from "./spawn.js";
import { adopt, childAt, state } from "./state.js";

const warnings = [];
const runtime = { config: { current: () => ({}) }, agent: { session: { getSessionEntry() {} } } };
adopt({ registrationMode: "full", runtime, logger: { warn: (line) => warnings.push(line) } });
state().rewritesRequests = true;
const spawn = (id, task = "Name a tree.") =>
  beginSpawn({ params: { task, cwd: process.cwd() }, toolCallId: id }, { sessionKey: `parent ${id}` });
const accept = (id) =>
  noteReceipt({ toolCallId: id, result: { details: { status: "accepted", childSessionKey: id, runId: id } } });
async function delegate(id, report) {
  await spawn(id);
  accept(id);
  Object.assign(childAt(id).turn, { runId: id, report });
  await settle(childAt(id));
  return childAt(id);
}
const say = (value) => console.log(JSON.stringify(value));
