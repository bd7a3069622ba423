import { type CommandSpec, VALUES } from "./spec.js";

export const AUTHORING: CommandSpec[] = [
  {
    usage: "validate [template]",
    description: "Check a template and show its plan; with no name, check all",
    options: [
      ...VALUES,
      ["--locked", "Exit 1 unless the templates match the lock file"],
      ["--watch", "Check again whenever a file changes"],
    ],
    formats: ["github", "sarif"],
    examples: [
      'horde validate nextjs --objective "Add CSV export"',
      "horde validate ./release.toml --input env=staging",
      "horde validate --watch",
      "horde validate --locked --format github",
    ],
    load: async () => (await import("../commands/validate.js")).validateCommand,
  },
  {
    usage: "templates [eject] [name]",
    description: "List the project's templates and the built-ins, or copy a built-in",
    examples: ["horde templates", "horde templates eject nextjs"],
    load: async () => (await import("../commands/templates.js")).templatesCommand,
  },
  {
    usage: "graph <target>",
    description: "Draw a template, a task or a stored plan",
    options: [["--format <format>", "text, mermaid, dot or svg"], ...VALUES],
    examples: ["horde graph nextjs", "horde graph last --format mermaid", "horde graph last --format svg"],
    raw: true,
    load: async () => (await import("../commands/raw.js")).graphCommand,
  },
  {
    usage: "init [name]",
    description: "Write a starter template that fits this repository",
    examples: ["horde init", "horde init feature"],
    load: async () => (await import("../commands/init.js")).initCommand,
  },
  {
    usage: "doctor",
    description: "Check git, settings, templates and agents, without calling a model",
    examples: ["horde doctor"],
    load: async () => (await import("../commands/doctor.js")).doctorCommand,
  },
  {
    usage: "schema [kind]",
    description: "Print the JSON Schema of a template (the default), settings or a test",
    examples: ["horde schema", "horde schema settings", "horde schema test"],
    raw: true,
    load: async () => (await import("../commands/schema.js")).schemaCommand,
  },
];
