import { describe, expect, test } from "vitest";
import { DELIVER, deliveryProject, WRITE } from "./stand-in.js";

function expectDeliveredOnce(hub) {
  expect([hub.pulls.length, hub.merges.length]).toEqual([1, 1]);
  expect(hub.git("show", "main:new.txt")).toBe("written");
  expect(hub.git("branch", "--format=%(refname:short)")).toBe("main");
}

function start(project) {
  project.template("flow", [WRITE, DELIVER]);
  return project.start(["run", "flow", "--objective", "the goal"]);
}

describe.each([
  ["pr create", false],
  ["pr create", true],
  ["pr view", false],
  ["pr merge", false],
  ["pr merge", true],
  ["run list", false],
])("at %s (took effect: %s)", (command, tookEffect) => {
  test("a kill leads to one pull request and one merge", async () => {
    const rig = await deliveryProject({ deploy_workflow: "deploy.yml" });
    const { child, ended } = start(rig.project);
    rig.intercept = (call, proceed) => {
      if (call.command !== command || child.killed) return proceed();
      if (tookEffect) proceed();
      child.kill("SIGKILL");
      return new Promise(() => {});
    };
    expect((await ended).code).toBe(null);
    await rig.resume();
    expectDeliveredOnce(rig.hub);
  });

  test("so does a failure", async () => {
    const rig = await deliveryProject({ deploy_workflow: "deploy.yml" });
    const healthy = rig.intercept;
    rig.intercept = (call, proceed) => {
      if (call.command !== command) return proceed();
      if (tookEffect) proceed();
      throw new Error("HTTP 502");
    };
    // A lost answer is made up for by asking again.
    await rig.run(tookEffect ? 0 : 1);
    rig.intercept = healthy;
    await rig.resume();
    expectDeliveredOnce(rig.hub);
  });
});

test.each(["SIGKILL", "SIGINT"] as const)("%s during the push leads to one of each", async (signal) => {
  const { project, hub, executable, resume } = await deliveryProject();
  const [pushing, never] = [project.flag("pushing"), project.flag("never")];
  executable(".git/hooks/pre-push", `#!/bin/sh\n${pushing.test} && exit\n${pushing.set}\n${never.wait}\n`);
  const { child, ended } = start(project);
  await pushing.raised();
  child.kill(signal);
  expect((await ended).code).toBe(signal === "SIGINT" ? 130 : null);
  await resume();
  expectDeliveredOnce(hub);
});
