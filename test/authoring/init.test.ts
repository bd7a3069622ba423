import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { init } from "../../src/operations/init.js";
import { validate } from "../../src/operations/validate.js";
import { outcomes, Project, reply } from "../support/project.js";

const manifest = (keys = {}) => ({ "package.json": JSON.stringify({ scripts: { test: "x" }, ...keys }) });

test.each([
  [{ ...manifest(), "package-lock.json": "" }, "npm ci; npm run test"],
  [{ ...manifest(), "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile; pnpm run test"],
  [{ ...manifest(), "yarn.lock": "" }, "yarn install --frozen-lockfile; yarn run test"],
  [{ ...manifest(), "yarn.lock": "__metadata:" }, "yarn install --immutable; yarn run test"],
  [{ ...manifest({ packageManager: "bun@1.2.0" }), "yarn.lock": "" }, "bun install; bun run test"],
  [manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }), "npm install"],
  [{ ...manifest({ scripts: {} }), "Cargo.toml": "" }, "cargo fetch; cargo test"],
  [{ "go.mod": "" }, "go mod download; go test ./..."],
  [{ "pyproject.toml": "pytest", "uv.lock": "" }, "uv sync --all-extras --locked; uv run python -m pytest"],
  [
    { "pyproject.toml": "[tool.poetry]" },
    "poetry install --no-interaction; poetry run python -m unittest discover",
  ],
  [
    { "requirements.txt": "", "pytest.ini": "" },
    "python3 -m venv .venv; .venv/bin/python -m pip install -r requirements.txt pytest; .venv/bin/python -m pytest",
  ],
  [{ Makefile: "test:\n" }, "make test"],
  [{ "README.md": "" }, ""],
])("the starter for %j validates", async (files, commands) => {
  const project = new Project(files);
  const steps = parse(project.read((await init(project.place)).file)).steps as { command?: string[] }[];
  expect(steps.flatMap(({ command }) => command?.join(" ") ?? []).join("; ")).toBe(commands);
  expect(await validate({ ...project.place, template: "starter" })).toMatchObject({
    ok: true,
    diagnostics: [],
  });
});

test("the starter runs, and repairs a failing test", async () => {
  const project = new Project(
    manifest({ scripts: { test: "test -e fixed || ! echo not fixed", lint: "true" } }),
  );
  project.write("../home/.npmrc", "offline=true\naudit=false\nupdate-notifier=false\n");
  expect((await project.json(["init"])).next).toMatch(/^horde run starter --objective /);
  project.agent("implement", `echo a > a; ${reply()}`);
  project.agent("repair", `echo a > fixed; ${reply()}`);
  const summary = await project.json(["run", "starter", "--objective", "x"]);
  expect(outcomes(summary)).toMatchObject({ install: "succeeded", test: "failed", repair: "succeeded" });
  expect(project.prompt("repair")).toContain("not fixed");
});

test("eject copies a built-in byte for byte", async () => {
  const project = new Project();
  const { file } = await project.json(["templates", "eject", "nextjs"]);
  expect(project.read(file)).toBe(
    readFileSync(join(import.meta.dirname, "../../templates/nextjs.toml"), "utf8"),
  );
  expect((await project.json(["templates"]))[0]).toMatchObject({ name: "nextjs", overrides: true });
});

test.each([
  ["init", /starter\.toml already exists/],
  ["init ../up", /letters, digits/],
  ["init simulated", /built-in/],
  ["templates eject nextj", /did you mean "nextjs"/],
  ["templates eject nextjs", /already has .* in \.horde\/templates\/starter\.toml/],
  ["templates eject", /missing its name/],
  ["templates nextjs", /no action/],
])("horde %s is refused and overwrites nothing", async (line, cause) => {
  const project = new Project({ ".horde/templates/starter.toml": 'name = "nextjs"' });
  const { code, stderr } = await project.horde(...line.split(" "));
  expect([code, stderr]).toEqual([2, expect.stringMatching(cause)]);
  expect(project.git("status", "--porcelain")).toBe("");
});
