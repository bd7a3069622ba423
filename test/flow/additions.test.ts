// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to outputs are written this way
import { expect, test } from "vitest";
import { Project, shell, simulated, stepOf } from "../support/project.js";

const add = (project, steps) => project.horde("call", "add_steps", JSON.stringify({ task: "last", steps }));
const loop = { until: "iteration == 2", max: 2 };

test("an added step reads the last pass of a loop", async () => {
  const project = new Project();
  project.template("body", [shell("say", "echo {{n}}")], { inputs: ["n"], outputs: { said: "say.result" } });
  await project.run([
    shell("plain", "echo {{iteration}}", { loop }),
    { id: "included", template: "body", inputs: { n: "pass{{iteration}}" }, loop },
  ]);
  const keys = { needs: ["plain", "included"], if: "steps.plain.result == 2" };
  const added = await add(project, [shell("late", "echo ${plain.result} ${included.said}", keys)]);
  expect(added.code, added.stderr).toBe(0);
  await project.horde("watch", "last");
  expect(stepOf(await project.json(["resume", "last"]), "late").result).toBe("2 pass2");
});

test("an added step may not be named like a copy", async () => {
  const project = new Project();
  await project.run([simulated("again", { loop })]);
  for (const id of ["again[1]", "again[3]", "again[]"])
    expect((await add(project, [simulated(id)])).stderr).toContain("duplicate-step");
});
