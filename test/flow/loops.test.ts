// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to outputs are written this way
import { expect, test } from "vitest";
import { begin, kill } from "../run/support.js";
import { outcomes, Project, reply, shell, simulated, stepOf, whenFailed } from "../support/project.js";

const counting = (loop, script = "") =>
  shell("count", `echo {{iteration}} >> passes; ${script} echo {{iteration}}`, { scope: ["passes"], loop });

test("each pass builds on the last, and later steps read the last one", async () => {
  const project = new Project();
  const summary = await project.run([
    counting({ until: "steps.count.result == 3", max: 5 }),
    shell("after", "echo ${count.result}", { needs: ["count"] }),
  ]);
  expect(project.show(summary.branch, "passes")).toBe("1\n2\n3");
  expect(stepOf(summary, "after").result).toBe("3");
  expect((await project.json(["audit", "last"])).task).toBe(summary.task);
});

test("running out of passes fails, and a resume gives as many again", async () => {
  const project = new Project();
  const steps = [counting({ until: "iteration == 3", max: 2 }), simulated("after", { needs: ["count"] })];
  const failed = await project.run(steps, { code: 1 });
  expect(stepOf(failed, "count").error).toMatch(/within 2 passes: iteration == 3 never held/);
  expect(outcomes(failed).after).toBe("blocked");
  const summary = await project.json(["resume", "last"]);
  expect([project.show(summary.branch, "passes"), outcomes(summary).after]).toEqual(["1\n2\n3", "succeeded"]);
});

test("on_max and a repair both let the task go on", async () => {
  const never = { until: "false", max: 2 };
  const project = new Project();
  expect((await project.run([counting({ ...never, on_max: "continue" })])).status).toBe("succeeded");
  const repaired = await project.run([
    counting(never),
    shell("repair", "echo ${count.error}", whenFailed("count")),
  ]);
  expect(stepOf(repaired, "repair").result).toContain("within 2 passes");
});

test("a pass that fails never ends the loop, whatever until says", async () => {
  const summary = await new Project().run([shell("a", "false", { loop: { until: "true", max: 2 } })], {
    code: 1,
  });
  expect(outcomes(summary)).toEqual({ a: "failed", "a[1]": "failed", "a[2]": "failed" });
});

test("after a kill in the second pass, the first does not run again", async () => {
  const project = new Project();
  const [reached, never] = [project.flag("reached"), project.flag("never")];
  project.agent("work[2]", `if ${reached.test}; then ${reply()}; exit; fi; ${reached.set}; ${never.wait}`);
  const owner = begin(project, [{ id: "work", loop: { until: "iteration == 3", max: 3 } }]);
  await reached.raised();
  await kill(owner);
  await project.json(["resume", "last"]);
  expect(project.calls()).toEqual(["work[1]", "work[2]", "work[2]", "work[3]"]);
});

test("fix-until-green shows each round the last failure, and stops once the tests pass", async () => {
  const project = new Project();
  project.agent("round[1].fix", `echo one > state; ${reply()}`);
  project.agent("round[2].fix", `echo two > state; ${reply()}`);
  const check = `test=echo "state is $(cat state)"; test "$(cat state)" = two`;
  const summary = await project.json(["run", "fix-until-green", "--input", check]);
  expect(project.calls()).toEqual(["round[1].fix", "round[2].fix"]);
  expect(project.prompt("round[2].fix")).toContain("state is one");
  expect(project.show(summary.branch, "state")).toBe("two");
});

test("fix-until-green pays for nothing if the tests pass, and is red if they never do", async () => {
  const project = new Project();
  await project.json(["run", "fix-until-green", "--input", "test=true"]);
  expect(project.calls()).toEqual([]);
  await project.json(["run", "fix-until-green", "--input", "test=false"], 1);
  expect(project.calls()).toHaveLength(5);
});

test("an agent after a long loop is told of its last pass", async () => {
  const project = new Project();
  await project.run([
    simulated("a", { loop: { until: "iteration == 60", max: 60 } }),
    { id: "z", needs: ["a"] },
  ]);
  expect(project.prompt("z")).toContain('Step "a[60]" succeeded');
});
