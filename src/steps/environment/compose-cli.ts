import { Refusal } from "../../plan/refusal.js";
import { type Env, findProgram, pick } from "../../process/environment.js";

const PROBE_MS = 20_000;
const DOCKER_VARIABLES = ["DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY"];

export const NO_COMPOSE = {
  message: "neither `docker compose` nor `docker-compose` was found",
  hint: 'install Docker Compose 2.24.4 or later, or use runner = "process"',
};

/** What chooses the Docker engine. A context that the step names wins over the user's choice. */
export function dockerEnv(hostEnv: NodeJS.ProcessEnv, context: string | undefined): Env {
  const engine = context ? { DOCKER_CONTEXT: context } : pick(hostEnv, ["DOCKER_HOST", "DOCKER_CONTEXT"]);
  return { ...pick(hostEnv, DOCKER_VARIABLES), ...engine };
}

export interface Call {
  argv: string[];
  cwd: string;
  env: Env;
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** A call whose answer stays out of the log: Compose's configuration holds secrets. */
export async function ask(call: Call): Promise<{ stdout: string; fault?: string }> {
  const { execa } = await import("execa");
  const result = await execa(call.argv[0]!, call.argv.slice(1), {
    cwd: call.cwd,
    env: call.env,
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    // A Ctrl-C at the terminal must not cut a teardown short.
    detached: true,
    cancelSignal: call.signal,
    timeout: call.timeoutMs,
  });
  if (!result.failed) return { stdout: result.stdout };
  return { stdout: "", fault: result.stderr?.trim() || result.shortMessage };
}

/** Each way to call Compose whose program is on PATH, the best first. */
export function composeCandidates(path: string | undefined): string[][] {
  const [docker, standalone] = ["docker", "docker-compose"].map((name) => findProgram(name, path));
  return [...(docker ? [[docker, "compose"]] : []), ...(standalone ? [[standalone]] : [])];
}

/** Docker may be installed without its Compose plugin. */
export async function findCompose(call: Omit<Call, "argv">): Promise<string[]> {
  for (const argv of composeCandidates(call.env.PATH)) {
    const { fault } = await ask({ ...call, argv: [...argv, "version"], timeoutMs: PROBE_MS });
    if (fault === undefined) return argv;
  }
  throw new Refusal(NO_COMPOSE.message, NO_COMPOSE.hint);
}
