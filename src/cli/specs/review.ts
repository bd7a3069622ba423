import { type CommandSpec, VALUES } from "./spec.js";

export const REVIEW: CommandSpec[] = [
  {
    usage: "lock",
    description: "Record each template's meaning in .horde/templates.lock",
    options: [["--check", "Write nothing; exit 1 unless the lock file is up to date"]],
    examples: ["horde lock", "horde lock --check"],
    load: async () => (await import("../commands/lock.js")).lockCommand,
  },
  {
    usage: "diff [from] [to]",
    description: "Compare two tasks, plan hashes, templates or git revisions",
    options: [
      ["--base <revision>", "Compare its templates, or the one named, with the working tree's"],
      ["--exit-code", "Exit 1 if they differ"],
      ...VALUES,
    ],
    examples: ["horde diff last release", "horde diff --base origin/main", "horde diff v1.0 v2.0"],
    load: async () => (await import("../commands/diff.js")).diffCommand,
  },
];
