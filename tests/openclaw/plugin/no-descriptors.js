// Uses up every file descriptor, then delegates and prints the envelope. python.test.js runs it under a low limit.
import { openSync } from "node:fs";
import { finishedChild, startPlugin } from "./prelude.js";

startPlugin();
try {
  for (;;) openSync(import.meta.filename);
} catch {
  // None is left.
}
const child = await finishedChild("a", "Oak.");
process.stdout.write(child.verdict.json);
