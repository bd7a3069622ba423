import type { Settings } from "./schema.js";

/** The program behind a tool that settings define. A `[tools]` entry wins over a server's tool. */
export function toolNamed(
  { tools = {}, mcp_servers = {} }: Settings,
  name: string,
): { command: string[]; isServer: boolean } | undefined {
  if (Object.hasOwn(tools, name)) return { command: tools[name]!.command, isServer: false };
  const server = Object.values(mcp_servers).find((each) => each.tools.includes(name));
  return server && { command: server.command, isServer: true };
}

export function toolNames({ tools = {}, mcp_servers = {} }: Settings): string[] {
  return [...Object.keys(tools), ...Object.values(mcp_servers).flatMap((server) => server.tools)];
}
