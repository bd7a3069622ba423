import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { begin, isAlive, kill } from "../run/support.js";
import { eventually, Project, shell, stepOf } from "../support/project.js";
import { appStep, appsOf, FETCH, listens } from "./support.js";

async function expectTornDown(project, count = 1) {
  const apps = appsOf(project);
  expect(apps).toHaveLength(count);
  for (const { pid, port } of apps) expect([isAlive(pid), await listens(port)]).toEqual([false, false]);
}

const errorOf = async (project, step) => (await project.run([step], { code: 1 })).steps[0].error;

test("the app is started, tested and torn down, and the step offers its outputs", async () => {
  const project = new Project();
  const script = `${FETCH}; echo '{"port": \${PORT}}' > "$HORDE_OUTPUT"`;
  const fields = ["result", "environment", "evidence", "process", "port"];
  const { outputs } = await project.run(
    [appStep(project, "app", script, {}, { output_types: { port: "integer" } })],
    {
      top: { outputs: Object.fromEntries(fields.map((field) => [field, `app.${field}`])) },
    },
  );
  const { port } = appsOf(project)[0];
  expect(outputs).toMatchObject({
    result: "the app became ready and its test passed",
    environment: expect.stringMatching(/^horde-[0-9a-f]{16}$/),
    evidence: { runner: "process", url: `http://127.0.0.1:${port}/`, log: "app says hello" },
    process: { exit_code: 0, stdout: "up\n" },
    port,
  });
  expect((await project.horde("logs", "last", "app")).stdout).toContain("app says hello");
  await expectTornDown(project);
});

test("with a scope it works in a worktree, and its files land", async () => {
  const project = new Project();
  const { branch } = await project.run([appStep(project, "app", `${FETCH} > page`, {}, { scope: ["page"] })]);
  expect(project.show(branch, "page")).toBe("up");
});

test("a failing test fails the step", async () => {
  const project = new Project();
  expect(await errorOf(project, appStep(project, "app", "echo wrong page; exit 4"))).toBe(
    "sh exited with code 4\nwrong page",
  );
  await expectTornDown(project);
});

test.each([
  [
    ["sh", "-c", "echo no database >&2; exit 3"],
    /ended before it was ready: sh exited with code 3.*\nno database/,
  ],
  [["true"], /must stay in the foreground/],
  [["no-such-app"], /no-such-app was not found/],
])("an app that ends early fails at once: %j", async (start, message) => {
  const project = new Project();
  expect(await errorOf(project, appStep(project, "app", "true", { start, readiness_seconds: 600 }))).toMatch(
    message,
  );
});

test("a redirect is not readiness, and a proxy is not used", async () => {
  const project = new Project();
  project.env.HTTP_PROXY = project.env.http_proxy = "http://127.0.0.1:9";
  const keys = { ready_url: "http://127.0.0.1:${PORT}/moved", readiness_seconds: 4 };
  expect(await errorOf(project, appStep(project, "app", "true", keys))).toMatch(
    /not ready after 4 s.*status 302/,
  );
  await expectTornDown(project);
});

test("a server that was there before is not taken for the app", async () => {
  const project = new Project();
  const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const ready_url = `http://127.0.0.1:${(server.address() as { port: number }).port}/`;
  expect(await errorOf(project, appStep(project, "app", "true", { ready_url }))).toContain(
    "something listens",
  );
});

test.each([
  [{ timeout_seconds: 4 }, {}, "raise the environment's timeout_seconds"],
  [{}, { timeout_seconds: 4 }, "raise timeout_seconds"],
])("either timeout tears it down: %j %j", async (environment, keys, hint) => {
  const project = new Project();
  const error = await errorOf(project, appStep(project, "app", "sleep 100", environment, keys));
  expect(error).toContain(`timed out after 4 s; ${hint}`);
  await expectTornDown(project);
});

test("env_file reaches the app and the test, below env, and is masked", async () => {
  const project = new Project({ ".env": '\uFEFFGREETING="very-secret-1"\r\nMODE=file\r\nPORT=1\r\n' });
  const script = 'test "$GREETING" = very-secret-$((0+1)) && echo "$GREETING $MODE" | tee report';
  await project.run([
    appStep(project, "app", script, {}, { env: { MODE: "step" }, checks: [["cat", "report"]] }),
  ]);
  const { stdout } = await project.horde("logs", "last", "app");
  expect(stdout).toContain("app says ***");
  expect(stdout).toContain("*** step");
  expect(stdout + (await project.horde("inspect", "last")).stdout).not.toContain("very-secret-1");
});

test("the port is filled into the author's text, and not into values", async () => {
  const project = new Project();
  const argv = ["printf", "%s|", "${PORT}", "a {{task}}", "b ${say.result}"];
  project.template(
    "flow",
    [
      shell("say", "echo '${PORT}'"),
      appStep(project, "direct", "", { test: argv }, { needs: ["say"] }),
      appStep(project, "shell", 'printf "%s|" "{{task}}" "${say.result}"', {}, { needs: ["say", "direct"] }),
    ],
    { outputs: { direct: "direct.process.stdout", shell: "shell.process.stdout" } },
  );
  const { outputs } = await project.json(["run", "flow", "--objective", "use ${PORT}"]);
  expect(outputs).toEqual({
    direct: `${appsOf(project)[0].port}|a use \${PORT}|b \${PORT}|`,
    shell: "use ${PORT}|${PORT}|",
  });
});

test("two run at once, and the third waits", async () => {
  const project = new Project();
  const go = project.flag("go");
  const owner = begin(
    project,
    ["a", "b", "c"].map((id) => appStep(project, id, go.wait)),
  );
  await eventually(() => appsOf(project).length >= 2);
  const logs = await Promise.all(["a", "b", "c"].map((id) => project.horde("logs", "last", id)));
  expect(logs.filter(({ stdout }) => stdout.includes("waiting for another environment"))).toHaveLength(1);
  expect(appsOf(project)).toHaveLength(2);
  go.raise();
  expect((await owner.ended).code).toBe(0);
  await expectTornDown(project, 3);
});

async function underTest() {
  const project = new Project();
  const [testing, go] = [project.flag("testing"), project.flag("go")];
  const owner = begin(project, [appStep(project, "app", `${testing.set}; ${go.wait}`)]);
  await testing.raised();
  return { project, owner, go };
}

test("Ctrl-C tears it down", async () => {
  const { project, owner } = await underTest();
  owner.child.kill("SIGINT");
  expect((await owner.ended).code).toBe(130);
  await expectTornDown(project);
});

test.each([false, true])("cancel tears it down (owner killed: %s)", async (killed) => {
  const { project, owner } = await underTest();
  if (killed) await kill(owner);
  await project.json(["cancel", "last"]);
  await owner.ended;
  await expectTornDown(project);
});

test("resume stops the app of a killed owner, and starts a new one", async () => {
  const { project, owner, go } = await underTest();
  await kill(owner);
  expect(await listens(appsOf(project)[0].port)).toBe(true);
  go.raise();
  expect(stepOf(await project.json(["resume", "last"]), "app")).toMatchObject({
    state: "succeeded",
    attempts: 1,
  });
  await expectTornDown(project, 2);
});

test("allow_commands = false refuses the step", async () => {
  const project = new Project();
  project.settings({ allow_commands: false });
  const { code, stderr } = await begin(project, [appStep(project, "app", "true")]).ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining("allow_commands = false")]);
});
