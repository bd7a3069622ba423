import { type Env, pick } from "../process/environment.js";
import type { Executor } from "../settings/executor.js";
import type { Unmet } from "./agent.js";

/** The variables through which a vendor's CLI is signed in and set up. */
export interface Vendor {
  /** Where users keep their API key. */
  usualKey: string;
  /** What the CLI reads an API key from. The first is used for a key that is kept elsewhere. */
  keys: [string, ...string[]];
  /** Secrets that stand for a login. */
  logins: string[];
  /** Not secret, and passed in every mode. */
  switches: string[];
  /** What to run to log in. */
  loginCommand: string;
}

/** `shell`: as the CLI would behave if the user started it. */
export type AuthMode = "api" | "login" | "shell";

export function authModeOf(executor: Executor): AuthMode {
  return executor.auth_mode ?? (executor.base_url || executor.api_key_env ? "api" : "shell");
}

/** The host's variable that holds the key in `api` mode. */
function keyNameOf(vendor: Vendor, executor: Executor): string {
  return executor.api_key_env ?? vendor.usualKey;
}

export function secretNamesOf(vendor: Vendor, executor: Executor): string[] {
  const mode = authModeOf(executor);
  if (mode === "api") return [keyNameOf(vendor, executor)];
  return mode === "login" ? vendor.logins : [...vendor.keys, ...vendor.logins];
}

/** The secrets that the CLI is given, under the names it reads. */
export function credentialsOf(vendor: Vendor, executor: Executor, hostEnv: NodeJS.ProcessEnv): Env {
  if (authModeOf(executor) !== "api") return pick(hostEnv, secretNamesOf(vendor, executor));
  return { [vendor.keys[0]]: hostEnv[keyNameOf(vendor, executor)] ?? "" };
}

export function missingKey(executor: Executor, name: string, hostEnv: NodeJS.ProcessEnv): Unmet | undefined {
  if (hostEnv[name]) return undefined;
  return {
    message: `provider "${executor.provider}" takes its API key from ${name}, which is not set`,
    hint: `export ${name}, or put it in credentials.env beside your config.toml`,
  };
}

export function unmetAuth(vendor: Vendor, executor: Executor, hostEnv: NodeJS.ProcessEnv): Unmet | undefined {
  if (authModeOf(executor) !== "api") return undefined;
  return missingKey(executor, keyNameOf(vendor, executor), hostEnv);
}

/** What to do when the provider does not accept who we are. */
export function signInAdvice(vendor: Vendor, executor: Executor): string {
  const login = `log in with \`${vendor.loginCommand}\``;
  return {
    api: `check the key in ${keyNameOf(vendor, executor)}`,
    login,
    shell: `${login}, or set a valid ${vendor.keys[0]}`,
  }[authModeOf(executor)];
}
