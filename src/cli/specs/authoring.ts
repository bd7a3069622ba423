import { type CommandSpec, VALUES } from "./spec.js";

export const AUTHORING: CommandSpec[] = [
  {
    usage: "validate [template]",
    description: "Check a template and show its plan; with no name, check all",
    options: VALUES,
    examples: [
      'horde validate nextjs --objective "Add CSV export"',
      "horde validate ./release.toml --input env=staging",
      "horde validate",
    ],
    load: async () => (await import("../commands/validate.js")).validateCommand,
  },
  {
    usage: "templates",
    description: "List the project's templates and the built-ins",
    examples: ["horde templates"],
    load: async () => (await import("../commands/templates.js")).templatesCommand,
  },
  {
    usage: "graph <target>",
    description: "Draw a template, a task or a stored plan",
    options: [["--format <format>", "text, mermaid or dot"], ...VALUES],
    examples: ["horde graph nextjs", "horde graph last --format mermaid"],
    raw: true,
    load: async () => (await import("../commands/raw.js")).graphCommand,
  },
];
