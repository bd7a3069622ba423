import type { CommandSpec } from "./spec.js";

export const AUDITING: CommandSpec[] = [
  {
    usage: "audit <target>",
    description: "Trace a commit, FILE:LINE, task or plan hash to its plan, and verify it",
    options: [
      ["--fetch", "First get the records that were published to origin"],
      ["--prompt", "Also show what the agent was sent"],
      ["--attest", "Print an in-toto statement with SLSA provenance"],
      ["--task <task>", "Check a commit against this task, where several made the same diff"],
    ],
    examples: [
      "horde audit src/export.ts:42",
      "horde audit HEAD --fetch --prompt",
      "horde audit last --attest",
    ],
    load: async () => (await import("../commands/audit.js")).auditCommand,
  },
  {
    usage: "publish <task>",
    description: "Push a task's record to origin, so that any clone can audit it",
    examples: ["horde publish last"],
    load: async () => (await import("../commands/audit.js")).publishCommand,
  },
];
