import * as z from "zod/mini";

export const PROVIDER_KINDS = ["claude", "codex", "command", "simulated"] as const;
export type ProviderKind = (typeof PROVIDER_KINDS)[number];

const name = z.string().check(z.minLength(1));
const variable = z.string().check(z.regex(/^[A-Za-z_]\w*$/, "a variable name such as MY_KEY"));
const between = (least: number, most: number) => z.int().check(z.gte(least), z.lte(most));
const positive = z.number().check(z.gt(0));
const table = <Shape extends z.core.$ZodShape>(shape: Shape) => z.partial(z.strictObject(shape));

/** A week. Timers cannot count much further. */
const seconds = positive.check(z.lte(604_800));

/** What a role may set in place of its provider's value. */
const overridable = {
  model: name,
  program: name,
  max_api_cost_usd: positive,
  network: z.boolean(),
};

const provider = table({
  kind: z.enum(PROVIDER_KINDS),
  auth_mode: z.enum(["login", "api"]),
  base_url: z.string().check(z.regex(/^https?:\/\/\S+$/, "an http or https URL")),
  api_key_env: variable,
  args: z.array(z.string()),
  ...overridable,
});

const executor = table({ provider: name, ...overridable });

/** One settings file. Every key is optional. */
export const settingsFile = table({
  concurrency: between(1, 64),
  default_template: name,
  timeout_seconds: seconds,
  allow_commands: z.boolean(),
  protect: z.array(name),
  pass_env: z.array(variable),
  providers: z.record(z.string(), provider),
  executors: z.record(z.string(), executor),
  fallbacks: z.record(z.string(), name),
  limits: table({ workers: between(1, 64) }),
});

export type SettingsFile = z.infer<typeof settingsFile>;
export type Provider = z.infer<typeof provider>;

/** All layers merged. A task stores this and runs from it; it names secrets but holds none. */
export type Settings = Required<SettingsFile>;

export const DEFAULT_SETTINGS: Settings = {
  concurrency: 4,
  default_template: "local-implementation",
  timeout_seconds: 1800,
  allow_commands: true,
  protect: [],
  pass_env: [],
  providers: {
    default: {},
    claude: { kind: "claude" },
    codex: { kind: "codex" },
    simulated: { kind: "simulated" },
  },
  executors: {
    planner: {},
    worker: {},
    reviewer: {},
    native: {},
    claude: { provider: "claude" },
    codex: { provider: "codex" },
    simulated: { provider: "simulated" },
  },
  fallbacks: {},
  limits: {},
};
