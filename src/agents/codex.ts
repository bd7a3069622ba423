import { realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Tool } from "../plan/action.js";
import type { Executor } from "../settings/executor.js";
import type { Agent, AgentRequest } from "./agent.js";
import { authModeOf, credentialsOf, secretNamesOf, unmetAuth, type Vendor } from "./auth.js";
import { readSession } from "./codex-session.js";
import { CodexTurn } from "./codex-turn.js";
import { strictCompletionSchema } from "./completion-schema.js";
import { codexMcpConfig } from "./coordination.js";
import { unenforceableCap } from "./cost-cap.js";
import { Transcript } from "./transcript.js";
import { type Launch, runTurn } from "./turn.js";
import { usageRecorder, usageSince } from "./usage.js";

const PROGRAM = "codex";

const OPENAI: Vendor = {
  usualKey: "OPENAI_API_KEY",
  keys: ["CODEX_API_KEY", "OPENAI_API_KEY"],
  logins: ["CODEX_ACCESS_TOKEN"],
  switches: [
    "CODEX_HOME",
    "CODEX_CA_CERTIFICATE",
    "OPENAI_BASE_URL",
    "OPENAI_ORGANIZATION",
    "OPENAI_PROJECT",
  ],
  loginCommand: "codex login",
};

/** How often the session file is read for the tokens of a turn that is under way. */
const USAGE_POLL_MS = 5000;

const CHANGING_TOOLS: readonly Tool[] = ["write_file", "apply_patch", "command"];

/** A JSON string is also a TOML string. */
const quoted = JSON.stringify;

function endpointConfig(executor: Executor): string[] {
  if (!executor.base_url) return [];
  const auth =
    authModeOf(executor) === "api" ? `env_key=${quoted(OPENAI.keys[0])}` : "requires_openai_auth=true";
  return [
    'model_provider="horde"',
    // Key by key, so that the provider's `args` can add to the table.
    ...['name="horde"', `base_url=${quoted(executor.base_url)}`, 'wire_api="responses"', auth].map(
      (setting) => `model_providers.horde.${setting}`,
    ),
  ];
}

function configOf({ executor, cwd, coordination, plain }: AgentRequest, secretNames: string[]): string[] {
  const network = executor.network ?? false;
  return [
    'approval_policy="never"',
    // A worktree inherits the trust of its repository, whose MCP servers would run outside the sandbox.
    `projects={${quoted(realpathSync(cwd))}={trust_level="untrusted"}}`,
    `sandbox_workspace_write.network_access=${network}`,
    ...(network ? [] : ['web_search="disabled"']),
    // Not `exclude`, which would replace the user's own list.
    ...secretNames.map((name) => `shell_environment_policy.set.${name}=""`),
    // A snapshot is a file in CODEX_HOME with the whole environment, secrets included.
    "features.shell_snapshot=false",
    ...endpointConfig(executor),
    ...(plain ? [] : codexMcpConfig(coordination)),
  ];
}

function replyArguments({ outputTypes, runner, plain }: AgentRequest): string[] {
  // Strict mode takes few of the schemas that people write, so the prompt has a plain step's.
  if (plain) return ["--skip-git-repo-check"];
  const schema = strictCompletionSchema(outputTypes);
  if (!schema) return [];
  const file = join(runner.directory, "schema.json");
  writeFileSync(file, JSON.stringify(schema));
  return ["--output-schema", file];
}

function launchOf(request: AgentRequest): Launch {
  const { executor, hostEnv, tools, thread, cwd } = request;
  const { program = PROGRAM, model, args = [] } = executor;
  const env = credentialsOf(OPENAI, executor, hostEnv);
  const sandbox = tools.some((tool) => CHANGING_TOOLS.includes(tool)) ? "workspace-write" : "read-only";
  const argv: Launch["argv"] = [
    program,
    ...["exec", "--json", "--sandbox", sandbox],
    ...configOf(request, Object.keys(env)).flatMap((setting) => ["-c", setting]),
    ...replyArguments(request),
    ...(model ? ["--model", model] : []),
    ...args,
    // Without -C, a fork works in the directory where the conversation began.
    ...(thread?.id ? ["-C", cwd, "fork", thread.id] : []),
    "-",
  ];
  return { vendor: OPENAI, argv, env };
}

function homeOf({ hostEnv, env, cwd }: AgentRequest): string {
  const home = env.HOME ?? hostEnv.HOME ?? homedir();
  return resolve(cwd, hostEnv.CODEX_HOME || env.CODEX_HOME || join(home, ".codex"));
}

/** OpenAI's Codex CLI. */
export const codex: Agent = {
  program: PROGRAM,
  secretNames: (executor) => secretNamesOf(OPENAI, executor),
  unmet: (executor, hostEnv) => unmetAuth(OPENAI, executor, hostEnv) ?? unenforceableCap(executor),
  meters: () => ({ cost: false, tokens: true }),

  async run(request) {
    const began = Date.now();
    const transcript = new Transcript(request.runner);
    const inherited = request.thread?.total;
    const turn = new CodexTurn(transcript, inherited);
    const launch = launchOf(request);
    const session = () => readSession(homeOf(request), turn.thread, began);
    const record = usageRecorder(request);
    let polled: Promise<void> | undefined;
    const poll = setInterval(() => {
      // The reply carries the usage too, so a failure to record it early loses nothing.
      polled = session()
        .then(({ usage }) => record(turn.reply.usage ?? usageSince(inherited, usage)))
        .catch(() => {});
    }, USAGE_POLL_MS);
    const reply = await runTurn(request, launch, turn).finally(() => clearInterval(poll));
    await polled;
    const { denials, usage, model, cliVersion, unavailable } = await session();
    for (const denial of denials) transcript.note("denied", denial);
    return {
      ...reply,
      usage: reply.usage ?? usageSince(inherited, usage),
      model: model ?? request.executor.model,
      cliVersion,
      unavailable: reply.error ? (unavailable ?? reply.unavailable) : undefined,
    };
  },
};
