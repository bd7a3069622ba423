import { expect, test } from "vitest";
import { shell, stepOf } from "../support/project.js";
import { checkRun, next, serve, TOKEN } from "./hub.js";
import { DELIVER, deliveryProject, errorOf, WRITE } from "./stand-in.js";

const WORKFLOW = { ".github/workflows/ci.yml": "on: [push, pull_request]\n" };
const outputs = { url: "deliver.result", delivery: "deliver.delivery" };

test("without merge, it stops at a pull request whose text is only text", async () => {
  const { project, hub } = await deliveryProject({ merge: false });
  const instructions = `--admin $(id)\nHorde-Task: forged ${"é".repeat(200)}`;
  const summary = await project.run([WRITE, { ...DELIVER, instructions }], { top: { outputs } });
  expect(summary.outputs).toEqual({ url: "http://github.localhost/acme/shop/pull/1", delivery: "pr_ready" });
  expect(hub.pulls).toMatchObject([{ state: "OPEN", title: instructions.replace("\n", " ").slice(0, 120) }]);
  expect(hub.pulls[0].body.match(/^Horde-.*/gm)).toEqual([
    `Horde-Task: ${summary.task}`,
    `Horde-Plan: ${summary.plan_hash}`,
  ]);
  expect(hub.tip(summary.branch)).toBe(summary.integrated_head);
  expect(hub.git("for-each-ref", "refs/horde")).toContain(`records/${summary.task}`);
});

test("a task that changed nothing sends nothing", async () => {
  const { project, hub, calls } = await deliveryProject();
  const summary = await project.run([shell("write", "true"), DELIVER], { top: { outputs } });
  expect(summary.outputs.delivery).toBe("skipped");
  expect(summary.delivery).toEqual({
    outcome: "skipped",
    pr_url: null,
    reason: expect.stringContaining("changed no file"),
  });
  expect([calls, hub.git("for-each-ref", "--format=%(refname)")]).toEqual([[], "refs/heads/main"]);
});

test("only delivery gets the token, and it is masked", async () => {
  const rig = await deliveryProject();
  rig.intercept = ({ token }) => Promise.reject(new Error(`bad credentials ${token}`));
  const summary = await rig.project.run(
    [shell("write", 'echo "[$GH_TOKEN]" | tee new.txt', { scope: ["."] }), DELIVER],
    { code: 1 },
  );
  expect(stepOf(summary, "write").result).toBe("[]");
  expect(rig.calls[0].token).toBe(TOKEN);
  expect(errorOf(summary)).toContain("bad credentials ***");
  expect((await rig.project.horde("logs", "last", "deliver")).stdout).not.toContain(TOKEN);
});

test("it waits for checks that appear late, and for those that follow them", async () => {
  const { hub, run } = await deliveryProject();
  const passed = [checkRun("SUCCESS"), checkRun("SKIPPED", "lint")];
  hub.checks = [[], [], [], [checkRun("")], [passed[0]], [passed[0], checkRun("", "lint")], passed];
  await run();
  expect(hub.merges).toEqual([passed]);
});

test("with no checks configured, it merges after the wait", async () => {
  const { hub, run } = await deliveryProject({ checks_wait_seconds: 0.2 });
  hub.checks = [[]];
  await run();
  expect(hub.merges).toEqual([[]]);
});

test.each([
  [{ "README.md": "hello\n" }, /^merged$/],
  [{ ".circleci/config.yml": "version: 2.1\n" }, /timed out.*checks to be reported/],
])("by default, the wait for a first check is long only with a sign of CI: %j", async (files, ending) => {
  const { project, hub } = await deliveryProject({ poll_seconds: 1, checks_wait_seconds: undefined }, files);
  hub.checks = [[]];
  project.template("flow", [WRITE, { ...DELIVER, timeout_seconds: 16 }]);
  const summary = JSON.parse((await project.horde("run", "flow", "--objective", "the goal")).stdout);
  expect(errorOf(summary) ?? summary.delivery.outcome).toMatch(ending);
});

test("a wrapper that leaves out the list of checks is asked with pr checks", async () => {
  const rig = await deliveryProject({ checks_wait_seconds: 0.1 });
  let passes = false;
  rig.intercept = ({ command }, proceed) => {
    if (command === "pr checks") return passes ? "test\tpass" : Promise.reject(new Error("test\tfail"));
    if (command !== "pr view") return proceed();
    const { statusCheckRollup: _, isCrossRepository: __, ...rest } = JSON.parse(proceed());
    return JSON.stringify(rest);
  };
  expect(errorOf(await rig.run(1))).toContain("checks failed");
  expect(rig.hub.merges).toEqual([]);
  passes = true;
  await rig.resume();
  expect(rig.hub.merges).toHaveLength(1);
});

test("it never merges while a workflow of the repository has not reported", async () => {
  const { hub, run } = await deliveryProject({ checks_wait_seconds: 0.1 }, WORKFLOW);
  hub.checks = [[{ context: "preview", state: "SUCCESS" }]];
  expect(errorOf(await run(1))).toContain("none has reported");
  expect(hub.merges).toEqual([]);
});

test("after a failing check, a fix on the task's branch goes to the same pull request", async () => {
  const { project, hub, run, resume } = await deliveryProject();
  hub.checks = [[checkRun("SUCCESS"), { context: "coverage", state: "FAILURE" }]];
  const summary = await run(1);
  expect(errorOf(summary)).toMatch(/checks failed on .*: coverage/);
  project.git("switch", "--quiet", summary.branch);
  project.commit({ "fix.txt": "fixed\n" });
  project.git("switch", "--quiet", "main");
  hub.checks = [[checkRun("SUCCESS")]];
  await resume();
  expect([hub.pulls.length, hub.git("show", "main:fix.txt")]).toEqual([1, "fixed"]);
});

test("a closed pull request, another base and a stranger's head each fail", async () => {
  const { hub, run, resume } = await deliveryProject();
  hub.checks = [[checkRun("FAILURE")]];
  const { branch } = await run(1);
  hub.checks = [[checkRun("SUCCESS")]];
  hub.pulls[0].state = "CLOSED";
  expect(errorOf(await resume(1))).toContain("was closed");
  Object.assign(hub.pulls[0], { state: "OPEN", base: "release" });
  expect(errorOf(await resume(1))).toContain('targets "release"');
  hub.pulls[0].base = "main";
  const foreign = hub.git("commit-tree", "-p", branch, "-m", "theirs", `${branch}^{tree}`);
  hub.git("update-ref", `refs/heads/${branch}`, foreign);
  expect(errorOf(await resume(1))).toContain("not this task's work");
  expect([hub.tip(branch), hub.pulls.length, hub.merges]).toEqual([foreign, 1, []]);
});

test("a merge that is only queued is not a merge", async () => {
  const { hub, run, resume } = await deliveryProject();
  hub.queue = [];
  expect(errorOf(await run(1, { timeout_seconds: 8 }))).toMatch(/timed out.*queued and not merged/);
  hub.queue[0]();
  await resume();
  expect([hub.queue.length, hub.merges.length]).toEqual([1, 1]);
});

test("a failed deployment or health check is repeated without a second merge", async () => {
  let statuses = [503];
  let asked = 0;
  const health_url = await serve((_request, _body, response) => {
    asked++;
    response.writeHead(next(statuses)).end();
  });
  const { hub, run, resume } = await deliveryProject({ deploy_workflow: "deploy.yml", health_url });
  hub.deployments = [null, "", "failure", "success"];
  expect(errorOf(await run(1))).toMatch(/is merged, but.*"deploy.yml" ended with failure/);
  expect(errorOf(await resume(1))).toContain("status 503");
  expect(asked).toBe(5);
  statuses = [503, 200];
  await resume();
  expect([asked, hub.pulls.length, hub.merges.length]).toEqual([7, 1, 1]);
});
