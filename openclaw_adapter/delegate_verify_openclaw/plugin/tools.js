// The names of a child's tools. Before the brief is due no hook lists them, so OpenClaw's own tables are read.
import { config } from "./host.js";
import { mcpCatalogOf, pluginToolNames } from "./versions.js";

const LONGEST_NAME = 64;

/** Those of MCP servers and plugins. With no catalog, a pattern stands for each server's. @param {string} session */
export function addedToolsOf(session) {
  const servers = Object.keys(config().mcp?.servers ?? {});
  const mcpTools = mcpCatalogOf(session)?.map(offeredName) ?? servers.map((server) => `${safe(server)}__*`);
  return [...mcpTools, ...pluginToolNames().filter((name) => name !== "verify_my_work")];
}

/** As OpenClaw offers it to a model. @param {{safeServerName: string, toolName: string}} tool */
function offeredName({ safeServerName, toolName }) {
  const name = /^[a-z]/i.test(toolName.trim()) ? safe(toolName) : `tool-${safe(toolName)}`;
  return `${safeServerName}__${name}`.slice(0, LONGEST_NAME);
}

/** @param {string} name */
const safe = (name) => name.trim().replace(/[^\w-]/g, "-");
