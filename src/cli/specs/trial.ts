import type { CommandSpec } from "./spec.js";

export const TRIAL: CommandSpec[] = [
  {
    usage: "test [name]",
    description: "Run the cases in .horde/tests through the scheduler, with no agent",
    examples: ["horde test", "horde test repair", "horde test .horde/tests/repair.toml"],
    load: async () => (await import("../commands/test.js")).testCommand,
  },
];
