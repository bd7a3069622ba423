import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { stringify } from "smol-toml";
import { beforeAll, expect, test } from "vitest";
import { programFolder } from "../../scripts/programs.mjs";
import { writeFiles } from "../agents/attempt.js";
import { checkRun, DELIVERY, hubFor, serve, TOKEN } from "../delivery/hub.js";
import { DELIVER, errorOf, WRITE } from "../delivery/stand-in.js";
import { BIN, eventually, Project } from "../support/project.js";
import { mockGitHub } from "./github-api.js";
import { CLIS, createWorld, PASS } from "./world.js";

beforeAll(() => void programFolder("gh"), 600_000);

async function projectWithGh(settings = {}) {
  const project = new Project();
  const hub = hubFor((...args) => project.git(...args), project.path("../origin.git"));
  const { program, env } = await mockGitHub(hub);
  Object.assign(project.env, env);
  project.settings({ delivery: { ...DELIVERY, program, ...settings } });
  return { project, hub };
}

test("gh opens one pull request and merges once, across a bad login, a failed check and a failed deployment", async () => {
  const { project, hub } = await projectWithGh({ deploy_workflow: "deploy.yml" });
  const resume = (code) => project.json(["resume", "last"], code);
  const instructions = '--admin "quoted" $(id)';
  project.env.GH_TOKEN = "dummy-token-that-is-wrong";
  expect(errorOf(await project.run([WRITE, { ...DELIVER, instructions }], { code: 1 }))).toContain(
    "Bad credentials",
  );

  project.env.GH_TOKEN = TOKEN;
  hub.checks = [[], [], [checkRun("")], [{ __typename: "StatusContext", context: "lint", state: "ERROR" }]];
  expect(errorOf(await resume(1))).toMatch(/checks failed on .*: lint/);

  hub.checks = [[checkRun("SUCCESS")]];
  hub.deployments = [null, "", "failure", "success"];
  expect(errorOf(await resume(1))).toContain("ended with failure");
  await resume(0);
  expect([hub.pulls.length, hub.merges.length]).toEqual([1, 1]);
  expect(hub.git("log", "-1", "--format=%s", "main")).toBe(`${instructions} (#1)`);
});

test("gh succeeds on joining a merge queue, and delivery goes on waiting", async () => {
  const { project, hub } = await projectWithGh();
  hub.queue = [];
  project.template("flow", [WRITE, DELIVER]);
  const { child, ended } = project.start(["run", "flow", "--objective", "the goal"]);
  await eventually(async () =>
    (await project.horde("logs", "last", "deliver")).stdout.includes("queued and not merged"),
  );
  expect(child.exitCode).toBe(null);
  hub.queue[0]();
  expect([(await ended).code, hub.merges.length]).toEqual([0, 1]);
});

test("github-actions goes from plan to merged pull request with Claude Code, and a fresh clone audits it", async () => {
  const scripts = { test: "grep -q reviewed page.txt", build: "cp page.txt built.txt" };
  const world = await createWorld("claude", {
    "package.json": JSON.stringify({ name: "shop", scripts }),
    "package-lock.json": JSON.stringify({
      name: "shop",
      lockfileVersion: 3,
      packages: { "": { name: "shop" } },
    }),
    ".npmrc": "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
    ".gitignore": "built.txt\nnode_modules/\n",
    ".github/workflows/ci.yml": "on: pull_request\n",
  });
  const hub = hubFor(world.git, join(world.root, "origin.git"));
  const { program, env } = await mockGitHub(hub);
  const health_url = await serve((_request, _body, response) =>
    response.writeHead(hub.merges.length ? 200 : 503).end(),
  );
  const delivery = { ...DELIVERY, program, deploy_workflow: "deploy.yml", health_url };
  writeFiles(world.home, {
    ".config/horde/config.toml": stringify({ providers: { default: world.provider }, delivery }),
  });
  const horde = async (cwd, dataDir, ...args) => {
    const options = { cwd, env: { ...world.env, ...env, HORDE_DATA_DIR: join(world.root, dataDir) } };
    return JSON.parse((await promisify(execFile)(process.execPath, [BIN, ...args], options)).stdout);
  };
  const { runs, completes } = CLIS.claude;
  world.script(
    completes({ ...PASS, result: "Write page.txt" }),
    runs('echo "written$GH_TOKEN" > page.txt'),
    completes(PASS),
    runs("echo reviewed >> page.txt"),
    completes(PASS),
  );
  hub.checks = [[], [], [checkRun("")], [checkRun("SUCCESS")]];

  const { task, plan_hash, outputs } = await horde(
    world.repo,
    "data",
    "run",
    "github-actions",
    "--objective",
    "Add a page",
  );
  expect(outputs).toEqual({ result: "http://github.localhost/acme/shop/pull/1" });
  expect([hub.pulls.length, hub.merges]).toEqual([1, [[checkRun("SUCCESS")]]]);
  expect(hub.git("show", "main:page.txt")).toBe("written\nreviewed");
  expect(hub.git("log", "-1", "--format=%B", "main")).toBe(
    `Add a page (#1)\n\nHorde-Task: ${task}\nHorde-Plan: ${plan_hash}`,
  );
  expect(world.git("status", "--porcelain")).toBe("");

  const clone = join(world.root, "clone");
  world.git("clone", "--quiet", "--no-local", hub.directory, clone);
  const audit = (target) => horde(clone, "other-data", "audit", target, "--fetch");
  expect(await audit("HEAD")).toMatchObject({
    verified: true,
    match: "squash",
    task,
    plan_hash,
    objective: "Add a page",
  });
  expect(await audit("page.txt:2")).toMatchObject({ verified: true, step: "application.local.review" });
}, 180_000);
