import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Env, pick } from "../../process/environment.js";
import { discardOutputFile, FILES } from "../../process/files.js";
import { stopOrphans } from "../../process/supervise.js";
import { ask } from "./compose-cli.js";

const RECORD = "teardown.json";
const DOWN = ["down", "--volumes", "--remove-orphans", "--rmi", "local", "--timeout", "5"];
const DOWN_MS = 120_000;
/** Enough to reach the same engine again, and no secret. */
const KEPT = /^(PATH|HOME|SSH_AUTH_SOCK|XDG_RUNTIME_DIR|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY))$/;

/** Where an attempt keeps what belongs to its app. */
export const appFolder = (attemptFolder: string): string => join(attemptFolder, "app");

/** Call before anything is created. Compose finds a project by its name, so the workspace may be gone by then. */
export function recordProject(folder: string, compose: string[], project: string, env: Env): void {
  const kept = Object.keys(env).filter((name) => KEPT.test(name));
  const record = { argv: [...compose, "--project-name", project, ...DOWN], env: pick(env, kept) };
  const file = join(folder, RECORD);
  writeFileSync(`${file}.new`, JSON.stringify(record), { flush: true });
  renameSync(`${file}.new`, file);
}

/** Removes the recorded project, if there is one. Returns what to tell the user if that fails. */
export async function removeProject(folder: string): Promise<string | undefined> {
  const file = join(folder, RECORD);
  if (!existsSync(file)) return undefined;
  const { argv, env } = JSON.parse(readFileSync(file, "utf8")) as { argv: string[]; env: Env };
  const { fault } = await ask({ argv, env, cwd: folder, timeoutMs: DOWN_MS });
  if (fault === undefined) return void rmSync(file);
  const context = env.DOCKER_CONTEXT ? `DOCKER_CONTEXT=${env.DOCKER_CONTEXT} ` : "";
  return `the environment could not be torn down: ${fault}; run \`${context}${argv.join(" ")}\``;
}

/** Tears down the environment of an attempt whose owner was killed. */
export async function tearDownLeftovers(attemptFolder: string): Promise<string | undefined> {
  const folder = appFolder(attemptFolder);
  if (!existsSync(folder)) return undefined;
  await stopOrphans(folder);
  discardOutputFile(folder);
  const fault = await removeProject(folder);
  if (fault) appendFileSync(join(attemptFolder, FILES.log), `[horde] ${fault}\n`);
  return fault;
}
