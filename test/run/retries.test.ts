import { expect, test } from "vitest";
import { Project, reply, shell, stepOf } from "../support/project.js";
import { agent, attemptsOf } from "./support.js";

const REJECT = reply({ accepted: false, result: "it is broken" });
const byAttempt = (...scripts) =>
  `case $HORDE_ATTEMPT in ${scripts.map((script, index) => `${index + 1}) ${script} ;;`).join(" ")} esac`;

test("an agent's retry continues from its in-scope work and is told why it failed", async () => {
  const project = new Project();
  project.agent("work", `${byAttempt("echo one > a; echo x > stray", "echo two >> a")}; ${reply()}`);
  const summary = await project.run([agent("work", { scope: ["a"], attempts: 2 })]);
  expect(project.show(summary.branch, "a")).toBe("one\ntwo");
  expect(project.prompt("work", 2)).toMatch(/outside declared scope.*stray/);
});

test("work that the last attempt undid does not come back", async () => {
  const project = new Project();
  project.agent(
    "work",
    byAttempt("echo x > wrong; exit 1", "rm wrong; exit 1", `echo x > right; ${reply()}`),
  );
  const summary = await project.run([agent("work", { scope: ["."], attempts: 3 })]);
  expect(project.tree(summary.branch)).toEqual([".gitignore", "README.md", "right"]);
});

test("a scoped command retries from a clean tree", async () => {
  const project = new Project();
  const step = shell("work", "echo $HORDE_ATTEMPT >> a; test $HORDE_ATTEMPT = 2", {
    scope: ["a"],
    attempts: 2,
  });
  expect(project.show((await project.run([step])).branch, "a")).toBe("2");
});

test("attempts follow the fallback chain and stay on its last role", async () => {
  const project = new Project();
  project.agent("work", 'echo "$HORDE_ROLE"; exit 1');
  await project.run([agent("work", { attempts: 3 })], {
    code: 1,
    top: { fallbacks: { worker: "reviewer" } },
  });
  expect((await attemptsOf(project)).map(({ result }) => result.result)).toEqual([
    "worker",
    "reviewer",
    "reviewer",
  ]);
});

test("plain text is a result only where no verdict was asked for", async () => {
  const project = new Project();
  for (const id of ["free", "judged", "typed"]) project.agent(id, "echo looks fine");
  const summary = await project.run(
    [
      agent("free"),
      agent("judged", { acceptance: ["works"] }),
      agent("typed", { output_types: { n: "number" } }),
    ],
    { code: 1 },
  );
  expect(stepOf(summary, "free")).toMatchObject({ state: "succeeded", result: "looks fine" });
  for (const id of ["judged", "typed"]) expect(stepOf(summary, id).error).toMatch(/no verdict/);
});

test.each([
  ["with no change", [REJECT, reply()]],
  ["with only the rejected change", [`echo x > a; ${REJECT}`, reply()]],
  ["by going back to the start", [REJECT, `echo x > a; ${REJECT}`, `rm a; ${reply()}`]],
  [
    "by going back to work rejected earlier",
    [`echo x > a; ${REJECT}`, `echo y > a; ${REJECT}`, `echo x > a; ${reply()}`],
  ],
])("asking again is no repair: accepting %s fails", async (_, scripts) => {
  const project = new Project();
  project.agent("review", byAttempt(...scripts));
  const summary = await project.run([agent("review", { scope: ["."], attempts: scripts.length })], {
    code: 1,
  });
  expect(stepOf(summary, "review").error).toMatch(/earlier attempt rejected/);
});

test("a rejection holds across a resume, until the work is repaired", async () => {
  const project = new Project();
  project.agent("review", byAttempt(REJECT, reply(), `echo fixed > a; ${reply()}`));
  await project.run([agent("review", { scope: ["."] })], { code: 1 });
  await project.json(["resume", "last"], 1);
  expect(project.show((await project.json(["resume", "last"])).branch, "a")).toBe("fixed");
});
