import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Tool } from "../plan/action.js";
import { type Env, pick } from "../process/environment.js";
import type { Executor } from "../settings/executor.js";
import type { Agent, AgentRequest, PlainOptions } from "./agent.js";
import { authModeOf, credentialsOf, secretNamesOf, unmetAuth, type Vendor } from "./auth.js";
import { ClaudeTurn } from "./claude-turn.js";
import { completionSchema } from "./completion-schema.js";
import { claudeMcpConfig, SERVER } from "./coordination.js";
import { Transcript } from "./transcript.js";
import { runTurn } from "./turn.js";

const PROGRAM = "claude";
/** It holds the servers' secrets unmasked, so it lasts only as long as the process. */
const SERVERS_FILE = "mcp.json";
const COMPACT = "/compact";

const ANTHROPIC: Vendor = {
  usualKey: "ANTHROPIC_API_KEY",
  keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  logins: ["CLAUDE_CODE_OAUTH_TOKEN"],
  switches: [
    "CLAUDE_CONFIG_DIR ANTHROPIC_BASE_URL ANTHROPIC_MODEL ANTHROPIC_SMALL_FAST_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "CLAUDE_CODE_MAX_RETRIES CLAUDE_CODE_MAX_OUTPUT_TOKENS API_TIMEOUT_MS BASH_DEFAULT_TIMEOUT_MS BASH_MAX_TIMEOUT_MS",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER DO_NOT_TRACK",
  ].flatMap((line) => line.split(" ")),
  loginCommand: "claude auth login",
};

/** These send the CLI to a cloud vendor, so they would override an `auth_mode`. */
const CLOUD_SWITCHES = [
  "CLAUDE_CODE_USE_BEDROCK",
  "AWS_REGION",
  "AWS_PROFILE",
  "CLAUDE_CODE_USE_VERTEX",
  "CLOUD_ML_REGION",
  "ANTHROPIC_VERTEX_PROJECT_ID",
];

/** Write and Edit refuse a file that the agent has not read. */
const CLAUDE_TOOLS: Record<Tool, string[]> = {
  read_file: ["Read"],
  search: ["Glob", "Grep"],
  write_file: ["Write", "Read"],
  apply_patch: ["Edit", "Read"],
  command: ["Bash"],
};

const claudeNamesOf = (tools: readonly Tool[]): string[] => [
  ...new Set(tools.flatMap((tool) => CLAUDE_TOOLS[tool])),
];

/** `acceptEdits` allows writes inside the working directory alone; an allow rule for Write would allow them anywhere. */
function toolArguments(names: string[], rules: string[], allowsBash = true): string[] {
  const allowed = [...rules, ...(allowsBash && names.includes("Bash") ? ["Bash"] : [])];
  return ["--tools", names.join(), "--allowedTools", allowed.join(), "--permission-mode", "acceptEdits"];
}

/** As settings, because the `env` of the user's settings.json wins over the process's environment. */
function endpointArguments({ base_url }: Executor): string[] {
  if (!base_url) return [];
  // The CLI adds `/v1` itself. A token from those settings is meant for another endpoint.
  const env = { ANTHROPIC_BASE_URL: base_url.replace(/\/v1\/?$/, ""), ANTHROPIC_AUTH_TOKEN: "" };
  return ["--settings", JSON.stringify({ env })];
}

function completionArguments({ tools, outputTypes, coordination }: AgentRequest): string[] {
  return [
    ...["--mcp-config", claudeMcpConfig(coordination)],
    ...toolArguments(claudeNamesOf(tools), [`mcp__${SERVER}`]),
    ...["--json-schema", JSON.stringify(completionSchema(outputTypes))],
  ];
}

function plainArguments({ tools, runner }: AgentRequest, plain: PlainOptions): string[] {
  const { system, maxTurns, schema, mcpServers = {} } = plain;
  const rules = plain.tools ?? claudeNamesOf(tools);
  // A server is allowed as a whole, unless rules pick among its tools.
  const servers = Object.keys(mcpServers)
    .map((name) => `mcp__${name}`)
    .filter((server) => !rules.some((rule) => rule.startsWith(`${server}__`)));
  const reads = plain.tools?.filter((rule) => !/^(Write|Edit|MultiEdit|NotebookEdit)$/.test(rule)) ?? [];
  const names = rules.filter((rule) => !rule.startsWith("mcp__")).map((rule) => rule.replace(/\(.*/s, ""));
  // In files, since an argument has a limit on its length and is there for every user to see.
  const inFile = (name: string, text: string): string => {
    writeFileSync(join(runner.directory, name), text, { mode: 0o600 });
    return join(runner.directory, name);
  };
  return [
    ...["--mcp-config", inFile(SERVERS_FILE, JSON.stringify({ mcpServers }))],
    ...toolArguments([...new Set(names)], [...reads, ...servers], plain.tools === undefined),
    ...(system ? ["--append-system-prompt-file", inFile("system.md", runner.masker.text(system))] : []),
    ...(maxTurns ? ["--max-turns", String(maxTurns)] : []),
    ...(schema ? ["--json-schema", JSON.stringify(schema)] : []),
  ];
}

function argumentsOf(request: AgentRequest): string[] {
  const { executor, thread, plain } = request;
  const { model, max_api_cost_usd, args = [] } = executor;
  return [
    ...["--print", "--output-format", "stream-json", "--verbose"],
    // Without these, the repository's hooks and MCP servers run unasked.
    ...["--setting-sources", "user", "--strict-mcp-config"],
    ...(plain ? plainArguments(request, plain) : completionArguments(request)),
    ...endpointArguments(executor),
    ...(model ? ["--model", model] : []),
    ...(max_api_cost_usd ? ["--max-budget-usd", String(max_api_cost_usd)] : []),
    ...(thread?.id ? ["--resume", thread.id, "--fork-session"] : []),
    ...args,
  ];
}

function environmentOf({ executor, hostEnv, runner }: AgentRequest): Env {
  const credentials = credentialsOf(ANTHROPIC, executor, hostEnv);
  // The CLI runs this script before each of the agent's commands.
  const script = join(runner.directory, "hide-keys.sh");
  writeFileSync(
    script,
    Object.keys(credentials)
      .map((name) => `unset ${name}\n`)
      .join(""),
  );
  const cloud = authModeOf(executor) === "shell" ? pick(hostEnv, CLOUD_SWITCHES) : {};
  return {
    ...cloud,
    ...credentials,
    CLAUDE_ENV_FILE: script,
    // Else an `@path` anywhere in the prompt sends that file to the model, even from outside the worktree.
    CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  };
}

/** Claude Code. */
export const claude: Agent = {
  program: PROGRAM,
  secretNames: (executor) => secretNamesOf(ANTHROPIC, executor),
  unmet: (executor, hostEnv) => unmetAuth(ANTHROPIC, executor, hostEnv),
  meters: () => ({ cost: true, tokens: true }),
  takesPlainOptions: true,
  compactPrompt: COMPACT,
  run: (request) =>
    runTurn(
      // Someone's text that starts with a slash must not be taken for one of the CLI's commands.
      request.prompt.startsWith("/") && !request.compacts
        ? { ...request, prompt: ` ${request.prompt}` }
        : request,
      {
        vendor: ANTHROPIC,
        argv: [request.executor.program ?? PROGRAM, ...argumentsOf(request)],
        env: environmentOf(request),
      },
      new ClaudeTurn(new Transcript(request.runner), request.thread?.total, request.plain !== undefined),
    ).finally(() => rmSync(join(request.runner.directory, SERVERS_FILE), { force: true })),
};
