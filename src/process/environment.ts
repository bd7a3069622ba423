import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

export type Env = Record<string, string>;

const ALLOWED = [
  "PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LC_ALL LC_CTYPE TERM SSH_AUTH_SOCK",
  "XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR",
  "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy",
  "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT",
  "NVM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR",
  "CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN GOROOT GOPATH GOCACHE GOMODCACHE GOFLAGS JAVA_HOME GRADLE_USER_HOME",
  "PYENV_ROOT PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX RBENV_ROOT GEM_HOME GEM_PATH DOTNET_ROOT ANDROID_HOME",
  "CC CXX SDKROOT DEVELOPER_DIR PKG_CONFIG_PATH LD_LIBRARY_PATH",
].flatMap((line) => line.split(" "));

/** The variables among `names` that are set. */
export function pick(source: NodeJS.ProcessEnv, names: readonly string[]): Env {
  return Object.fromEntries(
    names.flatMap((name) => (source[name] === undefined ? [] : [[name, source[name]]])),
  );
}

/** What every step's process gets of horde's own environment. */
export function childEnv(source: NodeJS.ProcessEnv, alsoPassed: readonly string[]): Env {
  return { CI: "true", GIT_TERMINAL_PROMPT: "0", ...pick(source, [...ALLOWED, ...alsoPassed]) };
}

/** The passwords in proxy addresses, which children get without being asked. */
export function proxyPasswords(source: NodeJS.ProcessEnv): string[] {
  const proxies = pick(
    source,
    ALLOWED.filter((name) => /_proxy$/i.test(name)),
  );
  return Object.values(proxies).flatMap((address) => /^(?:\w+:\/\/)?[^:/@]*:(.+)@/.exec(address)?.[1] ?? []);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The file that running `program` from `directory` would start. */
export function findProgram(program: string, path = "", directory = "."): string | undefined {
  const folders = program.includes("/") ? [directory] : path.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, program)).find(isExecutable);
}
