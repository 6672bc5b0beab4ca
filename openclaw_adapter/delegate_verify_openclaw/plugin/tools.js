// The names of a child's tools. No hook lists them before the brief is due, so OpenClaw's own tables are read.
import { currentConfig } from "./sessions.js";
import { mcpCatalogOf, pluginToolNames } from "./versions.js";

const LONGEST_NAME = 64;

/**
 * Returns the names of the tools that MCP servers and other plugins give a session. If OpenClaw's MCP catalog cannot
 * be read, the pattern `SERVER__*` stands for each server's tools. The core needs them to draft a child's contract.
 * @param {string} session
 */
export function addedToolsOf(session) {
  const servers = Object.keys(currentConfig().mcp?.servers ?? {});
  const mcpTools = mcpCatalogOf(session)?.map(offeredName) ?? servers.map((server) => `${safeName(server)}__*`);
  const pluginTools = pluginToolNames().filter((name) => name !== "verify_my_work");
  return [...mcpTools, ...pluginTools];
}

/**
 * Returns the name under which OpenClaw offers an MCP tool to a model, such as `office__send_mail`.
 * @param {{safeServerName: string, toolName: string}} tool
 */
function offeredName({ safeServerName, toolName }) {
  const startsWithLetter = /^[a-z]/i.test(toolName.trim());
  const name = startsWithLetter ? safeName(toolName) : `tool-${safeName(toolName)}`;
  return `${safeServerName}__${name}`.slice(0, LONGEST_NAME);
}

/**
 * Replaces each character that may not be in a tool's name with a hyphen, as OpenClaw does.
 * @param {string} name
 */
function safeName(name) {
  return name.trim().replace(/[^\w-]/g, "-");
}
