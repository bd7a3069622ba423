import * as z from "zod/mini";
import { onDemand } from "../plan/on-demand.js";

export const PROVIDER_KINDS = [
  "claude",
  "codex",
  "tuara",
  "anthropic",
  "acp",
  "command",
  "simulated",
] as const;
export type ProviderKind = (typeof PROVIDER_KINDS)[number];

const name = () => z.string().check(z.minLength(1));
const variable = () => z.string().check(z.regex(/^[A-Za-z_]\w*$/, "a variable name such as MY_KEY"));
const between = (least: number, most: number) => z.int().check(z.gte(least), z.lte(most));
const positive = () => z.number().check(z.gt(0));
const table = <Shape extends z.core.$ZodShape>(shape: Shape) => z.partial(z.strictObject(shape));

/** A week. Timers cannot count much further. */
const seconds = () => positive().check(z.lte(604_800));

const count = () => z.int().check(z.gte(0));
const argv = () => z.array(z.string()).check(z.minLength(1));
const globs = () =>
  z.array(name().check(z.regex(/^(?!\/|(.*\/)?\.\.(\/|$))/, "a path or glob relative to the repository")));
const url = () => z.string().check(z.regex(/^https?:\/\/\S+$/, "an http or https URL"));

/** What a role may set in place of its provider's value. */
const overridable = () => ({
  model: name(),
  program: name(),
  max_tokens: count(),
  max_price: z.union([positive(), name()]),
  max_api_cost_usd: positive(),
  extra_body: z.record(z.string(), z.json()),
  network: z.boolean(),
});

const provider = () =>
  table({
    kind: z.enum(PROVIDER_KINDS),
    auth_mode: z.enum(["login", "api"]),
    base_url: url(),
    api_key_env: variable(),
    args: z.array(z.string()),
    stream: z.boolean(),
    ...overridable(),
  });

const executor = () => table({ provider: name(), step_budget_seconds: seconds(), ...overridable() });

/** The keys of a settings file, each of them optional. */
export const settingsKeys = onDemand({
  concurrency: () => between(1, 64),
  autonomy: () => z.boolean(),
  default_template: name,
  timeout_seconds: seconds,
  step_budget_seconds: seconds,
  max_tool_rounds: count,
  max_identical_tool_calls: count,
  tool_event_bytes: count,
  allow_commands: () => z.boolean(),
  protect: globs,
  workspace: () => table({ copy: globs(), setup: argv(), setup_inputs: globs(), keep: globs() }),
  pass_env: () => z.array(variable()),
  providers: () => z.record(z.string(), provider()),
  executors: () => z.record(z.string(), executor()),
  fallbacks: () => z.record(z.string(), name()),
  skills: () => z.record(z.string(), name()),
  tools: () => z.record(z.string(), z.strictObject({ command: argv() })),
  mcp_servers: () => z.record(z.string(), z.strictObject({ command: argv(), tools: z.array(name()) })),
  limits: () => table({ workers: between(1, 64), environments: between(1, 64) }),
  delivery: () =>
    table({
      enabled: z.boolean(),
      merge: z.boolean(),
      repository: name(),
      base: name(),
      program: name(),
      deploy_workflow: name(),
      health_url: url(),
      poll_seconds: seconds(),
      checks_wait_seconds: seconds(),
      environment: name(),
    }),
  temporal: () =>
    table({
      namespace: name(),
      tls: z.boolean(),
      api_key_env: variable(),
      ca_file: name(),
      cert_file: name(),
      key_file: name(),
      server_name: name(),
    }),
  notify: () =>
    table({
      webhook: url(),
      webhook_env: variable(),
      command: z.array(z.string()),
      events: z.array(name()),
      timeout_seconds: seconds(),
    }),
});

export type SettingsKeys = typeof settingsKeys;

/** The original Horde's keys for its fleet, account, knowledge and delegation features. */
export const FOREIGN_KEYS = [
  "secret_bundles",
  "knowledge_topics",
  "decision",
  "automatic_delivery",
  "account",
  "children",
  "depth",
];

export type SettingsFile = { [Key in keyof SettingsKeys]?: z.infer<SettingsKeys[Key]> };
export type Provider = NonNullable<SettingsFile["providers"]>[string];

/** All layers merged. A task stores this and runs from it; it names secrets but holds none. */
export type Settings = SettingsFile &
  Required<Pick<SettingsFile, AlwaysSet>> & { pinned_skills?: Record<string, PinnedSkill> };

/** A skill as it was when its task started. */
export interface PinnedSkill {
  description: string;
  /** Path to blob. */
  files: Record<string, string>;
}

type AlwaysSet =
  | "concurrency"
  | "default_template"
  | "timeout_seconds"
  | "max_tool_rounds"
  | "max_identical_tool_calls"
  | "tool_event_bytes"
  | "allow_commands"
  | "protect"
  | "pass_env"
  | "providers"
  | "executors"
  | "fallbacks"
  | "limits";

/** Manifests and lockfiles. */
export const SETUP_INPUTS = [
  "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock .yarnrc.yml bun.lock* deno.lock",
  "pyproject.toml requirements*.txt setup.py setup.cfg Pipfile Pipfile.lock poetry.lock uv.lock environment.yml",
  "Cargo.toml Cargo.lock go.mod go.sum Gemfile Gemfile.lock composer.json composer.lock mix.exs mix.lock",
  "pom.xml build.gradle* settings.gradle* *.csproj packages.lock.json pubspec.yaml pubspec.lock Package.swift Package.resolved",
].flatMap((line) => line.split(" "));

export const DEFAULT_SETTINGS: Settings = {
  concurrency: 4,
  default_template: "local-implementation",
  timeout_seconds: 1800,
  autonomy: true,
  max_tool_rounds: 64,
  max_identical_tool_calls: 3,
  tool_event_bytes: 512,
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
