import * as z from "zod/mini";
import {
  between,
  booleanOrSame,
  entries,
  flag,
  jsonMapping,
  list,
  mapping,
  name,
  seconds,
  stepId,
  text,
} from "../yaml/values.js";

const oneOrMore = z.pipe(
  z.transform((value: unknown) => (typeof value === "string" ? [value] : value)),
  z.array(name),
);
const targets = z.pipe(oneOrMore, z.array(name).check(z.minLength(1)));
const condition = z.pipe(z.transform(booleanOrSame), z.union([name, z.boolean()]));

const TOP = {
  name,
  version: z.pipe(
    z.transform((value: unknown) => (value === "1" || value === "2" ? Number(value) : value)),
    z.literal([1, 2]),
  ),
  description: text,
  inputs: mapping,
  defaults: mapping,
  workdir: name,
  mcp_servers: z.record(z.string(), jsonMapping),
  system_prompt: text,
  user_preamble: text,
  steps: entries,
};

export const inputKeys = { description: text, required: flag, default: z.unknown() };

const DEFAULTABLE = {
  model: name.check(z.regex(/^(?!-)/, "the name of a model")),
  retry: between(0, 1000),
  timeout: seconds,
  allowed_tools: z.array(
    name.check(
      z.regex(/^[\w*.-]+(\(.*\))?$/s, 'the name of a tool, or a rule such as "Bash(git log:*)"'),
      z.regex(/^(?!-)/, "the name of a tool"),
    ),
  ),
};

const STEP = {
  ...DEFAULTABLE,
  id: stepId,
  description: text,
  prompt: name,
  output: name,
  after: oneOrMore,
  inject: oneOrMore,
  resume: name,
  compact_before_resume: between(0, 100),
  max_turns: between(1, 100_000),
  when: condition,
};

const max_iterations = between(1, 100_000);

const ONLY_1 = {
  max_iterations,
  retry_inject: z.enum(["last_output", "check_output"]),
  trigger: z.enum(["dag", "route"]),
  check: z.strictObject({
    prompt: z.optional(name),
    success_pattern: z.optional(name),
    routes: z.optional(z.array(z.strictObject({ match: text, goto: targets })).check(z.minLength(1))),
  }),
  routes: z.array(z.strictObject({ if: z.enum(["success", "failure", "max_iterations"]), goto: targets })),
  loop_body: targets,
};

const ONLY_2 = {
  verdict: z.pipe(
    z.transform((value: unknown) => (Array.isArray(value) ? { values: value } : value)),
    z.strictObject({ values: z.array(name).check(z.minLength(1)), prompt: z.optional(name) }),
  ),
  fork: flag,
};

export const loopKeys = {
  id: stepId,
  body: targets,
  fix: targets,
  until: condition,
  max_rounds: max_iterations,
  on_exhausted: z.enum(["fail", "continue"]),
};

export const topKeys = { ...TOP, loops: list };
export const defaultKeys = { ...DEFAULTABLE, max_iterations };
export const stepKeys = { ...STEP, ...ONLY_1, ...ONLY_2 };

/** By version, the keys that only the other one has. */
export const FOREIGN_KEYS = { 1: [...Object.keys(ONLY_2), "loops"], 2: Object.keys(ONLY_1) };

const COMMON_DEFAULTS = {
  allowed_tools: ["Read", "Edit", "Write", "Bash", "Glob", "Grep"],
  after: [],
  inject: [],
  routes: [],
  max_iterations: 10,
  trigger: "dag",
  fork: false,
};
export const STEP_DEFAULTS = { 1: { ...COMMON_DEFAULTS, retry: 0 }, 2: { ...COMMON_DEFAULTS, retry: 1 } };
