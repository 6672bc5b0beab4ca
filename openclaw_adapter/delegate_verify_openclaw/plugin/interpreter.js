// Finds the Python to start. commands/plugin_files.py looks in the same places for `doctor`.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

export const HOW_TO_GET_PYTHON =
  "The plugin needs a Python that has the delegate-verify package. Install that with uv or pipx and run " +
  "`delegate-verify install openclaw`, or name one with " +
  "`openclaw config set plugins.entries.delegate-verify.config.python /path/to/python`";

/**
 * Returns the configured Python, or else the Python beside the `delegate-verify` command, which uv and pipx link
 * into ~/.local/bin.
 * @param {string} configured Empty if no Python is configured.
 */
export function findPython(configured) {
  if (configured.startsWith("~/")) return join(homedir(), configured.slice(2));
  if (configured) return configured;
  const pathFolders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  for (const folder of [...pathFolders, join(homedir(), ".local/bin")]) {
    const command = join(folder, "delegate-verify");
    if (!existsSync(command)) continue;
    const python = join(dirname(realpathSync(command)), "python");
    if (existsSync(python)) return python;
  }
  return "python3";
}
