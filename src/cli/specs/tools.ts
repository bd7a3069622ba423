import type { CommandSpec } from "./spec.js";

export const TOOLS: CommandSpec[] = [
  {
    usage: "gc",
    description: "Remove the worktrees that no task needs, and old logs",
    options: [
      ["--older-than <age>", "Of tasks that ended this long ago, the logs go (default: 30d)"],
      ["--dry-run", "Show what would go"],
    ],
    examples: ["horde gc", "horde gc --older-than 12h --dry-run"],
    load: async () => (await import("../commands/gc.js")).gcCommand,
  },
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
  {
    usage: "config [action] [key] [value]",
    description: "Print the default settings; or init, show, path, get, set, models, provider add or list",
    options: [
      ["--kind <kind>", "For provider add: which adapter runs it"],
      ["--base-url <url>", "For provider add: its endpoint"],
      ["--api-key-env <name>", "For provider add: the variable that holds its key"],
      ["--auth-mode <mode>", "For provider add: login or api"],
      ["--model <model>", "For provider add: its model"],
      ["--program <program>", "For provider add: its program"],
    ],
    examples: [
      "horde config init",
      "horde config show",
      "horde config set executors.reviewer.provider codex",
      "horde config provider add local --kind tuara --base-url http://localhost:11434/v1 --model qwen3",
      "horde config models",
    ],
    load: async () => (await import("../commands/config.js")).configCommand,
  },
];
