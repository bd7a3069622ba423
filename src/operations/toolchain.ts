import { existsSync } from "node:fs";
import { join } from "node:path";
import { isTable } from "../formats/is-table.js";
import { readTextFile, withoutBom } from "../formats/text-file.js";
import { messageOf, Refusal } from "../plan/refusal.js";

export type Argv = string[];

/** How a repository is installed and checked, as far as its top folder tells. */
export interface Toolchain {
  name: string;
  /** Each needs the one before. */
  install: { id: string; command: Argv }[];
  /** Lint, types, build. */
  checks: Argv[];
  test?: Argv;
}

interface Files {
  has(...names: string[]): boolean;
  /** Empty if there is no such file. */
  text(name: string): string;
}

const words = (line: string): Argv => line.split(" ");
const installing = (line: string): Toolchain["install"] => [{ id: "install", command: words(line) }];

const NODE_LOCKS: Record<string, string[]> = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
const CHECKING_SCRIPTS = ["lint", "typecheck", "type-check", "build"];

function manifestOf(files: Files): Record<string, unknown> {
  try {
    const manifest: unknown = JSON.parse(files.text("package.json"));
    return isTable(manifest) ? manifest : {};
  } catch (error) {
    throw new Refusal(`package.json is not JSON: ${messageOf(error)}`, "fix it, then run `horde init` again");
  }
}

function node(files: Files): Toolchain | undefined {
  if (!files.has("package.json")) return undefined;
  const { packageManager, scripts } = manifestOf(files);
  const [, declared, major] = /^(npm|pnpm|yarn|bun)@(\d*)/.exec(String(packageManager)) ?? [];
  const name = declared ?? Object.keys(NODE_LOCKS).find((each) => files.has(...NODE_LOCKS[each]!)) ?? "npm";
  const isModernYarn =
    name === "yarn" && (major ? Number(major) > 1 : /^__metadata:/m.test(files.text("yarn.lock")));
  const frozen = name === "npm" ? "ci" : `install ${isModernYarn ? "--immutable" : "--frozen-lockfile"}`;
  // With CI set, as it is for steps, these two refuse to write a lock file unless told.
  const loose = `install${name === "pnpm" ? " --no-frozen-lockfile" : isModernYarn ? " --no-immutable" : ""}`;
  // `npm init` writes a test script that only fails.
  const exists = (script: string): boolean =>
    isTable(scripts) && typeof scripts[script] === "string" && !/no test specified/.test(scripts[script]);
  return {
    name,
    install: installing(`${name} ${files.has(...NODE_LOCKS[name]!) ? frozen : loose}`),
    checks: CHECKING_SCRIPTS.filter(exists).map((script) => [name, "run", script]),
    test: exists("test") ? [name, "run", "test"] : undefined,
  };
}

function cargo(files: Files): Toolchain | undefined {
  if (!files.has("Cargo.toml")) return undefined;
  return {
    name: "cargo",
    install: installing(`cargo fetch${files.has("Cargo.lock") ? " --locked" : ""}`),
    checks: [words("cargo check --all-targets")],
    test: words("cargo test"),
  };
}

function go(files: Files): Toolchain | undefined {
  if (!files.has("go.mod")) return undefined;
  return {
    name: "go",
    install: installing("go mod download"),
    checks: [words("go vet ./...")],
    test: words("go test ./..."),
  };
}

function python(files: Files): Toolchain | undefined {
  const requirements = ["requirements.txt", "requirements-dev.txt"].filter((name) => files.has(name));
  const isPackage = files.has("pyproject.toml", "setup.py");
  if (!isPackage && requirements.length === 0) return undefined;
  const usesPytest =
    files.has("pytest.ini", "conftest.py", "tests/conftest.py") ||
    ["pyproject.toml", "setup.py", "setup.cfg", ...requirements].some((name) =>
      /pytest/.test(files.text(name)),
    );
  // unittest does not look inside a folder that is no package.
  const start = files.has("tests") && !files.has("tests/__init__.py") ? " -s tests" : "";
  const tested = (runner: string) => ({
    checks: [],
    test: words(`${runner} -m ${usesPytest ? "pytest" : `unittest discover${start}`}`),
  });
  const hasTool = (name: string): boolean =>
    files.has(`${name}.lock`) || new RegExp(`^\\[tool\\.${name}\\b`, "m").test(files.text("pyproject.toml"));
  if (hasTool("uv")) {
    const install = installing(`uv sync --all-extras${files.has("uv.lock") ? " --locked" : ""}`);
    return { name: "uv", install, ...tested("uv run python") };
  }
  if (hasTool("poetry"))
    return {
      name: "poetry",
      install: installing("poetry install --no-interaction"),
      ...tested("poetry run python"),
    };
  const wanted = requirements.length > 0 ? requirements.map((name) => `-r ${name}`).join(" ") : "-e .";
  return {
    name: "pip",
    install: [
      { id: "venv", command: words("python3 -m venv .venv") },
      ...installing(`.venv/bin/python -m pip install ${wanted}${usesPytest ? " pytest" : ""}`),
    ],
    ...tested(".venv/bin/python"),
  };
}

function make(files: Files): Toolchain | undefined {
  const target = ["test", "check"].find((name) =>
    new RegExp(`^${name} *:(?!=)`, "m").test(files.text("Makefile")),
  );
  return target ? { name: "make", install: [], checks: [], test: ["make", target] } : undefined;
}

export function toolchainOf(repo: string): Toolchain {
  const files: Files = {
    has: (...names) => names.some((name) => existsSync(join(repo, name))),
    text: (name) => withoutBom(readTextFile(join(repo, name)).text),
  };
  const found = [node, cargo, go, python, make].flatMap((detect) => detect(files) ?? []);
  // A package.json may be there only for a formatter, beside the project's real manifest.
  return found.find(({ test }) => test) ?? found[0] ?? { name: "generic", install: [], checks: [] };
}
