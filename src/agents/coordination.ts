import type { AgentRequest } from "./agent.js";

/** The name under which an agent knows the MCP server of the worker operations. */
export const SERVER = "coordination";

type Coordination = AgentRequest["coordination"];

/** Names the variables alone: Claude Code fills in `${NAME}` from its own environment. */
export function claudeMcpConfig({ command, args, env }: Coordination): string {
  const references = Object.fromEntries(Object.keys(env).map((name) => [name, `\${${name}}`]));
  return JSON.stringify({ mcpServers: { [SERVER]: { command, args, env: references } } });
}

/** Codex gives a server only a few variables of its own environment, and those in `env_vars`. */
export function codexMcpConfig({ command, args, env }: Coordination): string[] {
  const settings = {
    command,
    args,
    env_vars: Object.keys(env),
    // Else the turn may begin without these tools.
    required: true,
    startup_timeout_sec: 60,
    default_tools_approval_mode: "approve",
  };
  return Object.entries(settings).map(
    ([key, value]) => `mcp_servers.${SERVER}.${key}=${JSON.stringify(value)}`,
  );
}
