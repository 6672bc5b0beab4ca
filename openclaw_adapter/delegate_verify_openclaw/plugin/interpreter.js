// Which Python to start when none is named. commands/plugin_files.py looks in the same places for `doctor`.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

export const HOW_TO_GET_PYTHON =
  "The plugin needs a Python that has the delegate-verify package. Install that with uv or pipx and run " +
  "`delegate-verify install openclaw`, or name one with " +
  "`openclaw config set plugins.entries.delegate-verify.config.python /path/to/python`";

/** The one beside the `delegate-verify` command, which uv and pipx link into ~/.local/bin. @param {string} named */
export function findPython(named) {
  if (named) return named.startsWith("~/") ? join(homedir(), named.slice(2)) : named;
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), join(homedir(), ".local/bin")];
  const commands = folders.map((folder) => join(folder, "delegate-verify")).filter(existsSync);
  return commands.map((command) => join(dirname(realpathSync(command)), "python")).find(existsSync) ?? "python3";
}
