import { type JsonSchema, jsonSchemaOf, tableOf, under } from "../formats/toml/json-schema.js";
import type { SettingsKeys } from "../settings/schema.js";
import { DEFAULT_SETTINGS, settingsKeys } from "../settings/schema.js";

const TOP: Record<keyof SettingsKeys, string> = {
  concurrency: "How many steps of one task may run at once.",
  autonomy: "False makes every task wait for approval before its first step.",
  default_template: "For run and submit without a template.",
  timeout_seconds: "For each attempt, unless the step has its own.",
  step_budget_seconds: "How long an attempt may go without changing a file.",
  max_tool_rounds: "The most rounds of tool calls in a native agent's turn.",
  max_identical_tool_calls: "How often a native agent may repeat one tool call.",
  tool_event_bytes: "How much of a tool's output an event keeps.",
  allow_commands: "False refuses a plan that has a command step or checks.",
  protect: "Paths or globs that no step may change.",
  workspace: "What every worktree gets besides its commit.",
  pass_env: "More variables for steps. Only in your own settings.",
  providers: "The agents, by name.",
  executors: "The roles that steps may name.",
  fallbacks: 'role = "role": who takes the next attempt after a failure.',
  skills: "Skills by name, each with its path.",
  tools: "The programs that tool steps call, by name.",
  mcp_servers: "The MCP servers whose tools such steps call.",
  limits: "Caps that a repository or a flag cannot raise.",
  delivery: "How a delivery step opens and merges a pull request.",
  temporal: "How to be let in by the server that --temporal names. Only in your own settings.",
  notify: "Where to send a task's events.",
};

const OVERRIDABLE = {
  model: "The model that the agent is asked to use.",
  program: "The agent's program: a name on PATH, or a path.",
  max_tokens: "The most tokens in a reply.",
  max_price: "The highest price that an HTTP provider may charge.",
  max_api_cost_usd: "The most that one attempt may cost.",
  extra_body: "More fields for each HTTP request.",
  network: "Whether the agent's tools may use the network.",
};

const descriptions = {
  ...TOP,
  ...under("providers", {
    ...OVERRIDABLE,
    kind: "Which adapter runs the agent.",
    auth_mode: "Use only the CLI's login, or only an API key.",
    base_url: "The endpoint, in place of the vendor's.",
    api_key_env: "The name of the variable that holds the API key.",
    args: "More arguments for the program.",
    stream: "Whether an HTTP provider streams its replies.",
  }),
  ...under("executors", {
    ...OVERRIDABLE,
    provider: "The provider that plays this role.",
    step_budget_seconds: "How long this role's attempts may go without changing a file.",
  }),
  ...under("workspace", {
    copy: "Untracked files of your checkout to copy into it. They are never committed.",
    setup: "A command that prepares it, such as an install.",
    setup_inputs: "The files whose change has setup run again. The default is manifests and lockfiles.",
    keep: "Ignored names that stay from one use to the next, at any depth.",
  }),
  ...under("tools", { command: "It gets its arguments as one line of JSON, and prints its result." }),
  ...under("mcp_servers", {
    command: "A server that speaks on its standard input and output.",
    tools: "The names of the tools that steps may call.",
  }),
  ...under("limits", { workers: "A cap on concurrency.", environments: "A cap on apps running at once." }),
  ...under("delivery", {
    enabled: "Whether delivery steps may run.",
    merge: "Merge the pull request once its checks pass.",
    repository: "The GitHub repository, as owner/name.",
    base: "The branch that the pull request targets.",
    program: "The GitHub CLI's program.",
    deploy_workflow: "The workflow that deploys after the merge.",
    health_url: "A URL that answers once the deployment is healthy.",
    poll_seconds: "The time between two questions to GitHub or to health_url.",
    checks_wait_seconds: "How long a pull request without checks is watched for some to appear.",
    environment: "The environment that the pull request names.",
  }),
  ...under("temporal", {
    namespace: "The namespace of tasks and workers. Without one, it is default.",
    tls: "Whether to use TLS. Each of the other keys but namespace turns it on.",
    api_key_env: "The name of the variable that holds the API key.",
    ca_file: "A PEM file with the authority that signed the server's certificate.",
    cert_file: "A PEM file with this machine's certificate, for mutual TLS.",
    key_file: "A PEM file with that certificate's key.",
    server_name: "The name in the server's certificate, if it is not the one in the address.",
  }),
  ...under("notify", {
    webhook: "The URL to post to.",
    webhook_env: "The name of a variable that holds that URL.",
    command: "A program to run, with its arguments.",
    events: "The events to send.",
    timeout_seconds: "For each message.",
  }),
};

export function settingsSchema(): JsonSchema {
  // The default tables are merged with the user's, so an editor should not offer to write them out.
  const { providers: _providers, executors: _executors, ...defaults } = DEFAULT_SETTINGS;
  return jsonSchemaOf("horde settings", tableOf(settingsKeys), {
    descriptions,
    defaults: { ...defaults, "executors.provider": "default" },
  });
}
