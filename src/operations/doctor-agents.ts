import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { authModeOf } from "../agents/auth.js";
import { native } from "../agents/native/agent.js";
import { endpointOf } from "../agents/native/endpoint.js";
import { AGENTS } from "../agents/registry.js";
import { childEnv, findProgram } from "../process/environment.js";
import { type Executor, executorOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";
import { type Check, check, type Verdict } from "./doctor-check.js";
import type { Place } from "./operation.js";
import { checkAgents, withDefaultProvider } from "./preflight.js";

const VERSION_TIMEOUT_MS = 10_000;

/** Where each CLI keeps a login. The CLI is not asked: one too old for a subcommand takes it as a prompt. */
const LOGINS: Record<string, { variable: string; folder: string; file: string; command: string }> = {
  claude: {
    variable: "CLAUDE_CONFIG_DIR",
    folder: ".claude",
    file: ".credentials.json",
    command: "claude auth login",
  },
  codex: { variable: "CODEX_HOME", folder: ".codex", file: "auth.json", command: "codex login" },
};

/** It runs outside the repository and is given no key. */
async function versionOf(program: string, hostEnv: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { execa } = await import("execa");
  const { failed, stdout } = await execa(program, ["--version"], {
    cwd: tmpdir(),
    env: childEnv(hostEnv, []),
    extendEnv: false,
    stdin: "ignore",
    timeout: VERSION_TIMEOUT_MS,
    killSignal: "SIGKILL",
    reject: false,
  });
  return failed ? undefined : (/\d+\.\d+[\w.+-]*/.exec(stdout)?.[0] ?? "of unknown version");
}

function signIn(executor: Executor, hostEnv: NodeJS.ProcessEnv): Verdict {
  const { variable, folder, file, command } = LOGINS[executor.kind]!;
  const names = AGENTS[executor.kind].secretNames(executor);
  const set = names.find((name) => hostEnv[name]);
  if (set) return { status: "ok", detail: `${set} is set` };
  if (existsSync(join(hostEnv[variable] || join(hostEnv.HOME || homedir(), folder), file)))
    return { status: "ok", detail: "a login is stored" };
  const orKey = authModeOf(executor) === "login" ? "" : ` or set ${names[0]}`;
  return {
    status: "warning",
    detail: "no key or login was found",
    hint: `run \`${command}\`${orKey}, unless its login is in the system's keychain`,
  };
}

/** The endpoint is not asked: a request could cost money. */
function describeEndpoint(executor: Executor, hostEnv: NodeJS.ProcessEnv): Verdict {
  const { url, model, keyName } = endpointOf(executor);
  const key = keyName && hostEnv[keyName] ? `${keyName} is set` : "no key is sent";
  return { status: "ok", detail: `${executor.kind} model ${model} at ${url}; ${key}` };
}

/** A check for each role. One that is not in use is only information. */
export function checkRoles(
  configured: Settings,
  inUse: Set<string>,
  place: Place,
  hostEnv: NodeJS.ProcessEnv,
): Promise<Check[]> {
  const versions = new Map<string, Promise<string | undefined>>();
  const examine = async (role: string): Promise<Verdict> => {
    const settings = withDefaultProvider(configured, [role], place);
    checkAgents(settings, [role], place, hostEnv);
    const executor = executorOf(settings, role);
    if (AGENTS[executor.kind] === native) return describeEndpoint(executor, hostEnv);
    const name = executor.program ?? AGENTS[executor.kind].program;
    if (name === undefined) return { status: "ok", detail: "needs no program" };
    const program = findProgram(name, hostEnv.PATH, place.repo)!;
    // Any other program might ignore --version and start to work.
    if (!(executor.kind in LOGINS)) return { status: "ok", detail: `${program} was found` };
    if (!versions.has(program)) versions.set(program, versionOf(program, hostEnv));
    const version = await versions.get(program);
    if (version === undefined)
      return {
        status: "warning",
        detail: `${program} --version failed or did not end`,
        hint: "run it yourself to see why, and install it again if it is broken",
      };
    const login = signIn(executor, hostEnv);
    return { ...login, detail: `${executor.kind} ${version} at ${program}; ${login.detail}` };
  };
  const others = Object.keys(configured.executors).filter((role) => !inUse.has(role));
  return Promise.all([
    ...[...inUse].map((role) => check(`role ${role}`, () => examine(role))),
    ...others.map(async (role): Promise<Check> => {
      const { name, detail } = await check(`role ${role}`, () => examine(role));
      return { name, status: "info", detail: `not in use: ${detail}` };
    }),
  ]);
}
