import { type CommandSpec, type Option, VALUES } from "./spec.js";

const START: Option[] = [
  ["--base <revision>", "The commit to start from (default: HEAD)"],
  ["--concurrency <n>", "How many steps may run at once"],
  ["--expect <hash>", "Start nothing unless the plan has this hash"],
];

export const RUNNING: CommandSpec[] = [
  {
    usage: "run [template]",
    description: "Run a template, and end with its work on a new branch",
    options: [...VALUES, ...START],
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
    usage: "cancel <task>",
    description: "Stop a task and keep its work",
    examples: ["horde cancel last"],
    load: async () => (await import("../commands/run.js")).cancelCommand,
  },
];
