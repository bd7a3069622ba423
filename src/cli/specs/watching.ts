import { type CommandSpec, type Option, VALUES } from "./spec.js";

const AFTER: Option = ["--after <seq>", "Only events after this one"];
const POLLING: Option[] = [
  ["--interval-ms <n>", "How often to look for events (default: 250)"],
  ["--timeout-secs <n>", "Give up after this long, with exit code 3"],
  ["--summary <format>", "auto, text or json: how the closing summary is printed"],
];

export const WATCHING: CommandSpec[] = [
  {
    usage: "list",
    description: "List tasks, newest first; with --repo, one repository's",
    options: [["--limit <n>", "At most this many"]],
    examples: ["horde list --repo . --limit 10"],
    load: async () => (await import("../commands/list.js")).listCommand,
  },
  {
    usage: "summary <task>",
    description: "Show how a task and its steps stand",
    examples: ["horde summary last", "horde summary 3f2a --json"],
    load: async () => (await import("../commands/task.js")).summaryCommand,
  },
  {
    usage: "inspect <task>",
    description: "Show a task's pins and every attempt",
    examples: ["horde inspect last"],
    load: async () => (await import("../commands/task.js")).inspectCommand,
  },
  {
    usage: "metrics <task>",
    description: "Show a task's time, tokens and cost",
    examples: ["horde metrics last"],
    load: async () => (await import("../commands/task.js")).metricsCommand,
  },
  {
    usage: "events <task>",
    description: "Print a task's journal, 1,000 events at a time",
    options: [AFTER, ["--follow", "The same as horde watch"], ...POLLING],
    examples: ["horde events last --after 1000"],
    load: async () => (await import("../commands/events.js")).eventsCommand,
  },
  {
    usage: "watch <task>",
    description: "Follow a task until it stops",
    options: [AFTER, ...POLLING],
    examples: ["horde watch last --timeout-secs 600"],
    load: async () => (await import("../commands/events.js")).watchCommand,
  },
  {
    usage: "logs <task> <step>",
    description: "Print what a step's attempt wrote",
    options: [
      ["--attempt <n>", "Which attempt (default: the latest)"],
      ["-f, --follow", "Keep printing until the step ends"],
      ["--prompt", "Print what the agent was sent instead"],
    ],
    examples: ["horde logs last test", "horde logs last local.implement -f"],
    raw: true,
    load: async () => (await import("../commands/raw.js")).logsCommand,
  },
  {
    usage: "plan <target>",
    description: "Print the hashed bytes of a task's, a hash's or a template's plan",
    options: VALUES,
    examples: ["horde plan last | sha256sum"],
    raw: true,
    load: async () => (await import("../commands/raw.js")).planCommand,
  },
];
