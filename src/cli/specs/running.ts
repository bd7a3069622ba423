import { type CommandSpec, type Option, VALUES } from "./spec.js";

const BASE: Option = ["--base <revision>", "The commit to start from (default: HEAD)"];
const START: Option[] = [
  ["--concurrency <n>", "How many steps may run at once"],
  ["--expect <hash>", "Start nothing unless the plan has this hash"],
  ["--unlocked", "Run although a template differs from the lock file"],
];

export const RUNNING: CommandSpec[] = [
  {
    usage: "run [template]",
    description: "Run a template, and end with its work on a new branch",
    options: [
      ...VALUES,
      BASE,
      ...START,
      ["--dry-run", "Show what would run, and each prompt; start nothing"],
    ],
    examples: [
      'horde run local-implementation --objective "Add CSV export"',
      "horde run release --objective-file task.md --base origin/main",
    ],
    load: async () => (await import("../commands/run.js")).runCommand,
  },
  {
    usage: "submit [objective]",
    description: "Start a task in the background",
    options: [
      ["--template <template>", "Its name or file (default: the setting default_template)"],
      ...VALUES,
      BASE,
      ...START,
    ],
    examples: ['horde submit "Add CSV export" --template nextjs'],
    load: async () => (await import("../commands/run.js")).submitCommand,
  },
  {
    usage: "resume <task>",
    description: "Go on with an interrupted, failed or cancelled task",
    examples: ["horde resume last"],
    load: async () => (await import("../commands/run.js")).resumeCommand,
  },
  {
    usage: "rerun <task>",
    description: "Run today's template on a task's base and inputs, reusing what still holds",
    options: [
      ["--from <step>", "Run this step, and all that follows it, again; may be repeated"],
      ["--failed", "Keep every success, even where the template has changed"],
      ["--input <name=value>", "An input in place of the old task's; may be repeated"],
      ...START,
    ],
    examples: ["horde rerun last", "horde rerun last --from review"],
    load: async () => (await import("../commands/run.js")).rerunCommand,
  },
  {
    usage: "cancel <task>",
    description: "Stop a task and keep its work",
    examples: ["horde cancel last"],
    load: async () => (await import("../commands/run.js")).cancelCommand,
  },
];
