import { type CommandSpec, type Option, VALUES } from "./spec.js";

const NOTE: Option = ["--note <text>", "Why; later steps get it as the approval's result"];
const BASE: Option = ["--base <revision>", "The commit to start from (default: HEAD)"];
const VERBOSE: Option = ["-v, --verbose", "Print the prompts and the log of each attempt as it ends"];
const TEMPORAL: Option = ["--temporal <address>", "Have the workers of this Temporal server run it"];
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
      TEMPORAL,
      VERBOSE,
      ["--dry-run", "Show what would run, and each prompt; start nothing"],
    ],
    examples: [
      'horde run local-implementation --objective "Add CSV export"',
      "horde run release --objective-file task.md --base origin/main",
      "horde run pipeline.yaml --var issue=42",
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
      TEMPORAL,
    ],
    examples: ['horde submit "Add CSV export" --template nextjs'],
    load: async () => (await import("../commands/run.js")).submitCommand,
  },
  {
    usage: "resume <task>",
    description: "Go on with an interrupted, failed or cancelled task",
    options: [
      ["--budget-usd <n>", "Raise the task's budget to this many dollars in all"],
      ["--budget-tokens <n>", "The same for tokens"],
      ["--budget-seconds <n>", "The same for seconds"],
      ["--automatic", "For a supervisor: go on only with an interrupted task, three times at most"],
      VERBOSE,
    ],
    examples: ["horde resume last", "horde resume last --budget-usd 20"],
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
    usage: "approve <task> [step]",
    description: "Approve a step that waits, and go on in the background",
    options: [NOTE],
    examples: ["horde approve last gate"],
    load: async () => (await import("../commands/decide.js")).approveCommand,
  },
  {
    usage: "reject <task> [step]",
    description: "Fail a step that waits for approval",
    options: [NOTE],
    examples: ['horde reject last gate --note "The migration is missing"'],
    load: async () => (await import("../commands/decide.js")).rejectCommand,
  },
  {
    usage: "answer <task> <question> <text>",
    description: "Answer a step's question, and go on in the background",
    examples: ['horde answer last q1 "Use PostgreSQL"'],
    load: async () => (await import("../commands/decide.js")).answerCommand,
  },
  {
    usage: "cancel <task>",
    description: "Stop a task and keep its work",
    examples: ["horde cancel last"],
    load: async () => (await import("../commands/run.js")).cancelCommand,
  },
  {
    usage: "worker",
    description: "In a clone, run the steps of tasks that were started with --temporal",
    options: [
      ["--temporal <address>", "The Temporal server, as HOST:PORT"],
      ["--concurrency <n>", "How many steps it runs at once (default: the setting concurrency)"],
      ["--roles <a,b>", "The agents' roles that it takes (default: each whose agent is here)"],
    ],
    examples: [
      "horde worker --temporal localhost:7233",
      "horde worker --temporal localhost:7233 --concurrency 2 --roles reviewer",
    ],
    raw: true,
    load: async () => (await import("../commands/worker.js")).workerCommand,
  },
];
