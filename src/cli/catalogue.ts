import type { Handler } from "./invocation.js";

type Option = [flags: string, description: string];

export interface CommandSpec {
  usage: string;
  description: string;
  options?: Option[];
  examples: string[];
  /** It prints raw text, so the options that choose between text and JSON do not apply. */
  raw?: true;
  /** Loaded when it is run, so that no command pays for another's imports. */
  load(): Promise<Handler>;
}

export const PLACE_OPTIONS: Option[] = [
  ["--repo <dir>", "A folder in the repository (default: the current one)"],
  ["--data-dir <dir>", "Where tasks, logs and worktrees are kept"],
];

export const FORMAT_OPTIONS: Option[] = [
  ["--json", "Print JSON (the default when piped)"],
  ["--format <format>", "text or json"],
];

const VALUES: Option[] = [
  ["--objective <text>", "What the task should do: the input {{task}}"],
  ["--objective-file <file>", "Read the objective from a file"],
  ["--input <name=value>", "Another input of the template; may be repeated"],
];

const START: Option[] = [
  ["--base <revision>", "The commit to start from (default: HEAD)"],
  ["--concurrency <n>", "How many steps may run at once"],
  ["--expect <hash>", "Start nothing unless the plan has this hash"],
];

const AFTER: Option = ["--after <seq>", "Only events after this one"];
const WATCHING: Option[] = [
  ["--interval-ms <n>", "How often to look for events (default: 250)"],
  ["--timeout-secs <n>", "Give up after this long, with exit code 3"],
  ["--summary <format>", "auto, text or json: how the closing summary is printed"],
];

export const COMMANDS: CommandSpec[] = [
  {
    usage: "validate [template]",
    description: "Check a template and show its plan; with no name, check all",
    options: VALUES,
    examples: [
      'horde validate nextjs --objective "Add CSV export"',
      "horde validate ./release.toml --input env=staging",
      "horde validate",
    ],
    load: async () => (await import("./commands/validate.js")).validateCommand,
  },
  {
    usage: "templates",
    description: "List the project's templates and the built-ins",
    examples: ["horde templates"],
    load: async () => (await import("./commands/templates.js")).templatesCommand,
  },
  {
    usage: "run [template]",
    description: "Run a template, and end with its work on a new branch",
    options: [...VALUES, ...START],
    examples: [
      'horde run local-implementation --objective "Add CSV export"',
      "horde run release --objective-file task.md --base origin/main",
    ],
    load: async () => (await import("./commands/run.js")).runCommand,
  },
  {
    usage: "submit [objective]",
    description: "Start a task in the background",
    options: [
      ["--template <template>", "Its name or file (default: the setting default_template)"],
      ...VALUES,
      ...START,
    ],
    examples: ['horde submit "Add CSV export" --template nextjs'],
    load: async () => (await import("./commands/run.js")).submitCommand,
  },
  {
    usage: "resume <task>",
    description: "Go on with an interrupted, failed or cancelled task",
    examples: ["horde resume last"],
    load: async () => (await import("./commands/run.js")).resumeCommand,
  },
  {
    usage: "cancel <task>",
    description: "Stop a task and keep its work",
    examples: ["horde cancel last"],
    load: async () => (await import("./commands/run.js")).cancelCommand,
  },
  {
    usage: "list",
    description: "List tasks, newest first; with --repo, one repository's",
    options: [["--limit <n>", "At most this many"]],
    examples: ["horde list --repo . --limit 10"],
    load: async () => (await import("./commands/list.js")).listCommand,
  },
  {
    usage: "summary <task>",
    description: "Show how a task and its steps stand",
    examples: ["horde summary last", "horde summary 3f2a --json"],
    load: async () => (await import("./commands/task.js")).summaryCommand,
  },
  {
    usage: "inspect <task>",
    description: "Show a task's pins and every attempt",
    examples: ["horde inspect last"],
    load: async () => (await import("./commands/task.js")).inspectCommand,
  },
  {
    usage: "metrics <task>",
    description: "Show a task's time, tokens and cost",
    examples: ["horde metrics last"],
    load: async () => (await import("./commands/task.js")).metricsCommand,
  },
  {
    usage: "events <task>",
    description: "Print a task's journal, 1,000 events at a time",
    options: [AFTER, ["--follow", "The same as horde watch"], ...WATCHING],
    examples: ["horde events last --after 1000"],
    load: async () => (await import("./commands/events.js")).eventsCommand,
  },
  {
    usage: "watch <task>",
    description: "Follow a task until it stops",
    options: [AFTER, ...WATCHING],
    examples: ["horde watch last --timeout-secs 600"],
    load: async () => (await import("./commands/events.js")).watchCommand,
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
    load: async () => (await import("./commands/raw.js")).logsCommand,
  },
  {
    usage: "plan <target>",
    description: "Print the hashed bytes of a task's, a hash's or a template's plan",
    options: VALUES,
    examples: ["horde plan last | sha256sum"],
    raw: true,
    load: async () => (await import("./commands/raw.js")).planCommand,
  },
  {
    usage: "graph <target>",
    description: "Draw a template, a task or a stored plan",
    options: [["--format <format>", "text, mermaid or dot"], ...VALUES],
    examples: ["horde graph nextjs", "horde graph last --format mermaid"],
    raw: true,
    load: async () => (await import("./commands/raw.js")).graphCommand,
  },
];
