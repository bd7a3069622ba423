import * as z from "zod/mini";
import { INPUT_NAME } from "../../compiler/template.js";
import { OUTPUT_TYPES, TOOLS } from "../../plan/action.js";
import { onDemand } from "../../plan/on-demand.js";
import { KINDS, OUTCOMES } from "../../plan/plan.js";
import { cronEntries, webhookTable } from "../triggers.js";

const text = z.string();
const name = z.string().check(z.minLength(1), z.maxLength(1000));
const names = z.array(name);
const literalName = () => name.check(z.regex(/^(?!.*(\{\{|\$\{))\P{Cc}*$/u, "one line without placeholders"));
const argument = z.string().check(z.regex(/^[^\0]*$/, "text without NUL characters"));
const argv = z.array(argument);
const filledArgv = () =>
  argv.check(
    z.minLength(1),
    z.refine(([program]) => program !== "", "an argv that starts with a program"),
  );
/** A week. Timers cannot count much further. */
const seconds = () => z.number().check(z.lte(604_800));
const duration = () => seconds().check(z.gt(0));

export const inputName = z.string().check(z.regex(INPUT_NAME, "a name of letters, digits, _ and -"));
export const inputList = z.array(inputName);
export const inputKeys = onDemand({
  default: () => text,
  description: () => text,
  choices: () => z.array(text).check(z.minLength(1)),
});

export const environmentKeys = onDemand({
  runner: () => z.enum(["process", "compose"]),
  start: filledArgv,
  test: filledArgv,
  ready_url: () =>
    z
      .string()
      .check(
        z.regex(
          /^https?:\/\/(127(\.\d+){3}|localhost|\[::1\])(:(\d+|\$\{PORT\}))?([/?]|$)/,
          "an http URL on loopback",
        ),
      ),
  timeout_seconds: () => z.number().check(z.gt(0), z.lte(86_400)),
  readiness_seconds: duration,
  env_file: () => name,
  compose_file: () => name,
  services: () => names,
  ready_service: () => name,
  docker_context: () => name,
  allow_external_resources: () => z.boolean(),
  memory_mb: () => z.int().check(z.gte(64)),
  cpus: () => z.number().check(z.gt(0)),
});

/** Its keys are checked one by one. */
export const anyTable = () => z.record(z.string(), z.unknown());

export const stepKeys = onDemand({
  id: () => name,
  description: () => text,
  kind: () => z.enum(KINDS),
  needs: () => names,
  when: () => z.strictObject({ step: name, status: z.enum(OUTCOMES) }),
  join: () => z.enum(["all", "any"]),
  if: () => z.string().check(z.minLength(1), z.maxLength(10_000)),
  loop: () =>
    z.strictObject({
      until: z.string().check(z.minLength(1), z.maxLength(10_000)),
      max: z.int().check(z.gte(1), z.lte(10_000)),
      on_max: z.optional(z.enum(["fail", "continue"])),
    }),
  for_each: () =>
    z.strictObject({
      over: z.union([text, z.array(z.json())], 'an array, or a reference such as "${list.items}"'),
      as: z.optional(inputName),
      concurrency: z.optional(z.int().check(z.gte(1))),
      max_items: z.optional(z.int().check(z.gte(1))),
      max_failures: z.optional(z.int().check(z.gte(0))),
    }),
  template: () => name,
  inputs: () => z.record(inputName, text),
  role: () => name,
  instructions: () => text,
  instructions_file: () => name,
  acceptance: () => z.array(text),
  scope: () => z.array(text),
  protect: () => z.array(text),
  tools: () => z.array(z.enum(TOOLS)),
  skills: () => names,
  artifacts: () => z.array(text),
  output_types: () => z.record(name, z.enum(OUTPUT_TYPES)),
  command: () => argv,
  env: () =>
    z.record(
      z
        .string()
        .check(z.regex(/^(?!HORDE_)[A-Za-z_]\w*$/, "a variable name that does not start with HORDE_")),
      argument,
    ),
  checks: () => z.array(filledArgv()),
  compensate: filledArgv,
  environment: anyTable,
  workspace: () => z.enum(["worktree", "checkout"]),
  must_change: () => z.boolean(),
  locks: () => z.array(literalName()),
  session: literalName,
  attempts: () => z.int().check(z.gte(1), z.lte(20)),
  timeout_seconds: duration,
  backoff_seconds: () => seconds().check(z.gte(0)),
  step_budget_seconds: duration,
  step_budget_exempt: () => z.boolean(),
});

export const templateKeys = onDemand({
  name: () => name.check(z.regex(/^(?!builtin:)\P{Cc}*$/u, 'one line that does not start with "builtin:"')),
  version: () => name,
  description: () => text,
  /** A list of names, or a table of tables. */
  inputs: () => z.unknown(),
  outputs: () => z.record(name, text),
  fallbacks: () => z.record(name, name),
  budget: () =>
    z.partial(
      z.strictObject({
        usd: z.number().check(z.gt(0)),
        tokens: z.int().check(z.gt(0)),
        seconds: z.number().check(z.gt(0)),
      }),
    ),
  triggers: () => z.strictObject({ cron: z.optional(cronEntries()), webhook: z.optional(webhookTable()) }),
  steps: () => z.array(z.unknown()).check(z.minLength(1)),
});

/** Writing one of these changes nothing, and neither does an empty array or table. They are fixed for good. */
export const STEP_DEFAULTS: Record<string, unknown> = {
  kind: "agent",
  role: "worker",
  join: "all",
  instructions: "",
  workspace: "worktree",
  must_change: false,
  attempts: 1,
  backoff_seconds: 0,
  step_budget_exempt: false,
};

export { ENVIRONMENT_DEFAULTS } from "../../plan/action.js";
