import type { CommandSpec } from "./spec.js";

export const TOOLS: CommandSpec[] = [
  {
    usage: "call [operation] [json]",
    description: "Call an operation with JSON arguments (- reads stdin); with no name, list them",
    examples: ["horde call", "horde call list_tasks", `horde call claim_paths '{"paths":["docs"]}'`],
    raw: true,
    load: async () => (await import("../commands/call.js")).callCommand,
  },
  {
    usage: "mcp",
    description: "Serve the operations to an MCP client on stdin and stdout",
    examples: ["horde mcp", "horde mcp --repo ../app"],
    raw: true,
    load: async () => (await import("../commands/mcp.js")).mcpCommand,
  },
];
