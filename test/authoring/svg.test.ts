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

test("a loop that fails with no step failing shows in every format", async () => {
  const project = new Project();
  await project.run([shell("poll", "true", { loop: { until: "false", max: 2 } })], { code: 1 });
  expect((await draw(project, "last")).stdout).toMatch(/<title>poll<.*stroke="#cf222e".*failed</);
  for (const format of ["text", "mermaid", "dot"])
    expect((await project.horde("graph", "last", "--format", format)).stdout).toMatch(/poll(, | \[)failed/);
});

test("a group's heading has room for its name and its state", async () => {
  const project = new Project();
  await project.run([shell("wait-for-the-deployment", "true", { loop: { until: "true", max: 2 } })]);
  expect((await draw(project, "last")).stdout).toContain(">wait-for-the-deployment, succeeded<");
});

test.each([
  ["steps", ["a", "b", "c"].map((id) => simulated(id)), "a b c"],
  [
    "branches",
    [
      simulated("top"),
      ...["a", "b", "c"].map((id) => simulated(id, { needs: ["top"] })),
      simulated("end", { needs: ["a", "b", "c"] }),
    ],
    "a b c",
  ],
  ["inclusions", ["a", "b", "c"].map((id) => ({ id, template: "part" })), "a b c"],
  ["included steps", [simulated("top"), { id: "x", template: "part", needs: ["top"] }], "x.p x.q"],
])("%s stand from left to right as they are written", async (_, steps, order) => {
  const project = new Project();
  project.template("part", [simulated("p"), simulated("q")]);
  project.template("t", steps);
  const { stdout } = await draw(project, "t");
  const ids = order.split(" ");
  expect(ids.toSorted((a, b) => boxOf(stdout, a).left - boxOf(stdout, b).left)).toEqual(ids);
});
