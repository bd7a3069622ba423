import { expect, test } from "vitest";
import { Project, shell, simulated, whenFailed } from "../support/project.js";

const draw = (project, target) => project.horde("graph", target, "--format", "svg");

function boxOf(svg, id) {
  const [, ...found] = new RegExp(
    `<title>${id}</title><rect x="(.*?)" y="(.*?)" width="(.*?)" height="(.*?)"`,
  ).exec(svg)!;
  const [x, y, width, height] = found.map(Number);
  return { left: x, top: y, right: x + width, bottom: y + height };
}

test("an included template is a box around its steps", async () => {
  const { stdout } = await draw(new Project(), "nextjs");
  const [group, inner, after] = ["local", "local.review", "install"].map((id) => boxOf(stdout, id));
  expect(group.left < inner.left && inner.right < group.right && group.top < inner.top).toBe(true);
  expect(inner.bottom < group.bottom && group.bottom < after.top).toBe(true);
});

test("a task's states are colours and words", async () => {
  const project = new Project();
  await project.run([shell("a", "false"), simulated("b", whenFailed("a"))]);
  const { stdout } = await draw(project, "last");
  expect(stdout).toMatch(/<title>a<.*fill="#ffebe9".*command, failed/);
  expect(stdout).toMatch(/<title>b<.*fill="#dafbe1".*simulated, succeeded/);
  expect(stdout).toContain(">if failed<");
});

test("text is escaped", async () => {
  const project = new Project();
  project.template("t", [simulated("<b>&\u0001")]);
  expect((await draw(project, "t")).stdout).toContain("<title>&#60;b&#62;&#38; </title>");
});

test("a plan too large to lay out is refused", async () => {
  const project = new Project();
  project.template(
    "t",
    Array.from({ length: 7000 }, (_, at) => simulated(`s${at}`)),
  );
  expect(await draw(project, "t")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/too large.*dot/s),
  });
});
