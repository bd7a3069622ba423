import * as z from "zod/mini";
import { type JsonSchema, jsonSchemaOf, tableOf, under } from "./json-schema.js";
import {
  ENVIRONMENT_DEFAULTS,
  environmentKeys,
  inputKeys,
  inputList,
  inputName,
  STEP_DEFAULTS,
  stepKeys,
  templateKeys,
} from "./schema.js";

type Described<Keys> = Record<keyof Keys, string>;

const TOP: Described<typeof templateKeys> = {
  name: "What commands and other templates call it. A built-in's name replaces the built-in.",
  version: "Change it whenever the template's meaning changes.",
  description: "For people. It is no part of the plan.",
  inputs: "A list of names, or a table for each name. Used as {{name}}; task is the objective.",
  outputs: 'alias = "step.field": what the summary shows and an including template can read.',
  fallbacks: 'role = "role": who takes the next attempt after a failure.',
  budget: "Limits for the whole task: usd, tokens, seconds. It waits once one is used up.",
  triggers: "What starts it under `horde serve`.",
  steps: "The steps, in any order.",
};

const INPUT: Described<typeof inputKeys> = {
  default: "The value when none is given.",
  description: TOP.description,
  choices: "The only values allowed.",
};

const STEP: Described<typeof stepKeys> = {
  id: "The step's name, unique in this template.",
  description: TOP.description,
  kind: "What does the work.",
  needs: "Steps that must end first. Their outputs are read as ${step.field}.",
  when: "Run only if one of the needs ended in this way.",
  join: "Whether all needs must succeed, or any one.",
  if: "A condition over inputs.NAME and steps.ID.FIELD. False skips the step.",
  loop: "Repeats the step or inclusion until a condition holds, at most max times.",
  for_each: "Runs one copy of the step or inclusion for each item of over.",
  template: "Include this template as one step. builtin:NAME passes over the project's own.",
  inputs: "Values for the included template's inputs.",
  role: "A role from the settings, which chooses the agent and model.",
  instructions: "The prompt.",
  instructions_file: "A file that holds the prompt, relative to the template.",
  acceptance: "Criteria on which the agent must give a verdict.",
  scope: 'The files and folders that it may change; "." is all. No globs.',
  protect: "Paths or globs that it may not change, even in its scope.",
  tools: "What the agent may use. The default is all.",
  skills: "Skills from the settings to hand to the agent.",
  artifacts: "Files to store with the attempt. A missing one fails it.",
  output_types: 'name = "type": outputs that the step must give.',
  command: "The program and its arguments. There is no shell unless you start one.",
  env: "Variables for the step and its checks.",
  checks: "Commands that must pass on the attempt's work before it is merged.",
  compensate: "A command that undoes the step if its inclusion or the task fails or is cancelled.",
  environment: "The app that an environment step starts and tests.",
  workspace: "checkout runs the command in your own directory.",
  must_change: "An attempt that changes no file fails.",
  locks: "Steps that share a name take turns.",
  session: "Agent steps with the same key continue one conversation, one at a time.",
  attempts: "How many times it may be tried.",
  timeout_seconds: "For each attempt. The default is the setting of that name.",
  backoff_seconds: "The wait between attempts.",
  step_budget_seconds: "The step's time budget.",
  step_budget_exempt: "Frees a command from the step budget.",
};

const ENVIRONMENT: Described<typeof environmentKeys> = {
  runner: "Start the app as a process, or with Docker Compose.",
  start: "The command that starts the app.",
  test: "The command that tests it once it is ready.",
  ready_url: "A loopback URL that answers once the app is ready.",
  timeout_seconds: "For starting and testing together.",
  readiness_seconds: "How long the app may take to become ready.",
  env_file: "The file of variables for the app.",
  compose_file: "The Compose file.",
  services: "The Compose services to start.",
  ready_service: "The service that ready_url reaches.",
  docker_context: "The Docker context to use.",
  allow_external_resources: "Allow Compose resources that outlive the step.",
  memory_mb: "The memory limit.",
  cpus: "The CPU limit.",
};

const forKind = (kind: string, key: string, rule: JsonSchema): JsonSchema => ({
  if: { properties: { kind: { const: kind } }, required: ["kind"] },
  // biome-ignore lint/suspicious/noThenProperty: JSON Schema's keyword
  then: { properties: { [key]: rule }, required: [key] },
});

export function templateSchema(): JsonSchema {
  const environment = tableOf(environmentKeys, "test");
  const step = tableOf({ ...stepKeys, environment }, "id");
  const keys = {
    ...templateKeys,
    inputs: z.union([inputList, z.record(inputName, tableOf(inputKeys))]),
    steps: z.array(step).check(z.minLength(1)),
  };
  const descriptions = {
    ...TOP,
    ...under("triggers", {
      cron: "Schedules, each with the inputs of its runs.",
      "cron.schedule": "Six fields, in UTC: sec min hour dom month dow.",
      "cron.input": "Input names and values; task is the objective.",
      webhook: "Lets a POST to /v1/workflows/NAME/webhook start it.",
      "webhook.token_env": "The variable that holds a token for this webhook alone.",
    }),
    ...under("budget", {
      usd: "The cost that agents report.",
      tokens: "The tokens that agents report.",
      seconds: "The time during which an attempt runs.",
    }),
    ...under("inputs", INPUT),
    ...under("steps", STEP),
    ...under("steps.when", { step: "One of the step's needs.", status: "How it must have ended." }),
    ...under("steps.loop", {
      until: "The condition that ends the loop, asked after each pass that succeeds.",
      max: "The most passes.",
      on_max: "Whether running out of passes is a failure.",
    }),
    ...under("steps.for_each", {
      over: "An array, or one placeholder that gives an array.",
      as: "The item's name in placeholders. The default is item.",
      concurrency: "The most items under way at once.",
      max_items: "A longer list fails the step before any item runs.",
      max_failures: "How many items may fail. The default is 0.",
    }),
    ...under("steps.environment", ENVIRONMENT),
  };
  const defaults = { ...under("steps", STEP_DEFAULTS), ...under("steps.environment", ENVIRONMENT_DEFAULTS) };
  const stepRules = [
    forKind("command", "command", { type: "array", minItems: 1 }),
    forKind("environment", "environment", { type: "object" }),
  ];
  const startRule = {
    if: { properties: { runner: { const: "compose" } }, required: ["runner"] },
    else: { properties: { start: true }, required: ["start"] },
  };
  return jsonSchemaOf(
    "horde template",
    tableOf(keys, "name", "version", "steps"),
    { descriptions, defaults },
    new Map<unknown, JsonSchema>([
      [step, { allOf: stepRules }],
      [environment, startRule],
    ]),
  );
}
