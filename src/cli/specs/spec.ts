import type { Handler } from "../invocation.js";

export type Option = [flags: string, description: string];

export interface CommandSpec {
  usage: string;
  description: string;
  options?: Option[];
  examples: string[];
  /** It prints raw text, so the options that choose between text and JSON do not apply. */
  raw?: true;
  /** What `--format` takes besides text and json. */
  formats?: string[];
  /** Loaded when it is run, so that no command pays for another's imports. */
  load(): Promise<Handler>;
}

export const PLACE_OPTIONS: Option[] = [
  ["--repo <dir>", "A folder in the repository (default: the current one)"],
  ["--data-dir <dir>", "Where tasks, logs and worktrees are kept"],
];

export const formatOptions = (others: string[] = []): Option[] => [
  ["--json", "Print JSON (the default when piped)"],
  ["--format <format>", `${["text", ...others].join(", ")} or json`],
];

export const VALUES: Option[] = [
  ["--objective <text>", "What the task should do: the input {{task}}"],
  ["--objective-file <file>", "Read the objective from a file"],
  ["--input <name=value>", "Another input of the template; may be repeated"],
  ["--var <name=value>", "The same; a later one wins"],
  ["--var-file <file>", "For a YAML file: read more inputs from a YAML file"],
  ["--args <json>", "For a YAML file whose steps have a type: its input"],
  ["--args-file <file>", "Read that JSON from a file"],
];
