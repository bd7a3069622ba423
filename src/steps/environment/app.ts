import type { ENVIRONMENT_DEFAULTS, Environment } from "../../plan/action.js";
import type { Env } from "../../process/environment.js";
import type { Runner } from "../../process/runner.js";

export type Spec = Omit<Environment, "runner"> & typeof ENVIRONMENT_DEFAULTS;

/** What either runner is given to start an app. */
export interface Launch {
  /** Unique on this machine, and a valid name for a Compose project. */
  id: string;
  spec: Spec;
  cwd: string;
  url: URL;
  /** The step's `env`, and PORT. */
  env: Env;
  envFile?: { path: string; variables: Env };
  /** For the app's processes, apart from the test's. */
  runner: Runner;
  /** Time has run out, or the task is stopping. */
  signal: AbortSignal;
}

export interface App {
  /** Resolves once the app is on its way, with what its test needs to reach it. Refuses if it cannot start. */
  start(): Promise<Env>;
  /** How the app has ended, if it has. */
  ended(): Promise<string | undefined>;
  /** Safe at any point. `output` is the end of what the app wrote; `fault` says what could not be removed. */
  stop(): Promise<{ output: string; fault?: string }>;
}

export const portOf = (url: URL): number => Number(url.port || (url.protocol === "https:" ? 443 : 80));
