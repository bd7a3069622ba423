// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to outputs are written this way
import { expect, test } from "vitest";
import { attemptsOf, begin, kill } from "../run/support.js";
import { outcomes, Project, shell, whenFailed } from "../support/project.js";

function saga() {
  const project = new Project();
  const note = (text) => `echo ${text} >> '${project.path("../notes")}'`;
  const undoable = (id, needs = [], keys = {}) =>
    shell(id, note(id), { needs, compensate: ["sh", "-c", note(`-${id}`)], ...keys });
  return {
    project,
    note,
    undoable,
    fixed: project.flag("fixed"),
    notes: () => project.lines("../notes").join(" "),
  };
}

test("a failure undoes steps last first; a resume redoes them in order and pays for nothing else", async () => {
  const { project, note, undoable, fixed, notes } = saga();
  const steps = [
    shell("a", `sleep 0.1; ${note("a")}`, { compensate: ["sh", "-c", note("-a")] }),
    undoable("b", ["a"]),
    { id: "agent", needs: ["b"] },
    shell("c", `${note("c")}; ${fixed.test}`, { needs: ["agent"] }),
  ];
  expect(outcomes(await project.run(steps, { code: 1 }))).toMatchObject({
    a: "compensated",
    b: "compensated",
    agent: "succeeded",
  });
  await project.json(["resume", "last"], 1);
  fixed.raise();
  const summary = await project.json(["resume", "last"]);
  expect(notes()).toBe("a b c -b -a a b c -b -a a b c");
  expect(outcomes(summary)).toMatchObject({ a: "succeeded", agent: "succeeded" });
  expect(project.calls()).toEqual(["agent"]);
  await project.json(["audit", "last"]);
});

test("if an undone step fails when it runs again, nothing after it runs", async () => {
  const { project, note, fixed, notes } = saga();
  const broken = project.flag("broken");
  await project.run(
    [
      shell("a", `! ${broken.test}`, { compensate: ["true"] }),
      { id: "agent", needs: ["a"] },
      shell("c", `${note("c")}; ${fixed.test}`, { needs: ["agent"] }),
    ],
    { code: 1 },
  );
  broken.raise();
  fixed.raise();
  expect(outcomes(await project.json(["resume", "last"], 1))).toMatchObject({ a: "failed", c: "blocked" });
  expect(notes()).toBe("c");
});

test("an inclusion is rolled back before its repair, and steps outside it stand", async () => {
  const { project, note, undoable, notes } = saga();
  project.template("child", [undoable("in"), shell("bad", "false", { needs: ["in"] })]);
  await project.run([
    undoable("out"),
    { id: "x", template: "child", needs: ["out"] },
    shell("repair", note("repair"), whenFailed("x")),
  ]);
  expect(notes()).toBe("out in -in repair");
});

test("a resume redoes undone passes one after the other, inside an inclusion that had succeeded", async () => {
  const { project, note, fixed, notes } = saga();
  const pass = shell("p", `test {{iteration}} = 2 || sleep 0.2; ${note("{{iteration}}")}`, {
    compensate: ["sh", "-c", note("-{{iteration}}")],
    loop: { until: "iteration == 2", max: 2 },
  });
  project.template("child", [pass]);
  await project.run(
    [{ id: "x", template: "child" }, shell("c", `${note("c")}; ${fixed.test}`, { needs: ["x"] })],
    { code: 1 },
  );
  fixed.raise();
  await project.json(["resume", "last"]);
  expect(notes()).toBe("1 2 c -2 -1 1 2 c");
});

test("an undo reads its step's output; one that fails stops no other, and is tried again", async () => {
  const { project, note, undoable, fixed, notes } = saga();
  const b = shell("b", "echo 'id;7'", {
    needs: ["a"],
    compensate: ["sh", "-c", `${note("${b.result}")}; false`],
  });
  const summary = await project.run([undoable("a"), b, shell("c", fixed.test, { needs: ["b"] })], {
    code: 1,
  });
  expect(outcomes(summary)).toMatchObject({ a: "compensated", b: "succeeded", "b[undo]": "failed" });
  expect(notes()).toBe("a id;7 -a");
  fixed.raise();
  const { warnings } = await project.json(["resume", "last"]);
  expect(warnings).toEqual([expect.stringContaining('"b" could not be undone')]);
  expect(notes()).toBe("a id;7 -a id;7 a");
});

test("an undo that fails keeps a repaired task red", async () => {
  const project = new Project();
  project.template("child", [
    shell("in", "true", { compensate: ["false"] }),
    shell("bad", "false", { needs: ["in"] }),
  ]);
  const summary = await project.run(
    [{ id: "x", template: "child" }, shell("repair", "true", whenFailed("x"))],
    { code: 1 },
  );
  expect(outcomes(summary)).toMatchObject({ repair: "succeeded", "x.in[undo]": "failed" });
});

test.each([true, false])(
  "a cancel undoes steps once, and merges no half-done edit; the owner lives: %s",
  async (isAlive) => {
    const { project, undoable, fixed, notes } = saga();
    const reached = project.flag("reached");
    const hangs = shell("c", `echo half >> README.md; ${reached.set}; ${fixed.wait}`, { needs: ["b"] });
    const owner = begin(project, [undoable("a"), undoable("b", ["a"]), hangs]);
    await reached.raised();
    if (!isAlive) await kill(owner);
    expect(await project.json(["cancel", "last"])).toMatchObject({ status: "cancelled", warnings: [] });
    await project.json(["cancel", "last"]);
    expect(notes()).toBe("a b -b -a");
    expect((await owner.ended).stdout.includes("not all undone yet")).toBe(isAlive);
    const { branch, warnings } = await project.json(["summary", "last"]);
    expect(warnings).toEqual([]);
    expect(project.show(branch, "README.md")).toBe("start");
    fixed.raise();
    await project.json(["resume", "last"]);
    expect(notes()).toBe("a b -b -a a b");
  },
);

test("after a kill in an undo, a resume finishes it before the step runs again", async () => {
  const { project, note, fixed, notes } = saga();
  const reached = project.flag("reached");
  const a = shell("a", note("a"), {
    compensate: ["sh", "-c", `${reached.set}; ${fixed.wait}; ${note("-a")}`],
  });
  const owner = begin(project, [a, shell("c", fixed.test, { needs: ["a"] })]);
  await reached.raised();
  await kill(owner);
  const resumed = project.start(["resume", "last"]);
  await expect.poll(() => resumed.output.stderr, { timeout: 30_000 }).toContain("a[undo]: started");
  fixed.raise();
  expect((await resumed.ended).code).toBe(0);
  expect(notes()).toBe("a -a a");
});

test("a rerun does not reuse work that was undone", async () => {
  const { project, fixed } = saga();
  await project.run([{ id: "a", compensate: ["true"] }, shell("c", fixed.test, { needs: ["a"] })], {
    code: 1,
  });
  fixed.raise();
  await project.json(["rerun", "last"]);
  expect(project.calls()).toEqual(["a", "a"]);
});

test("a test case sees what is undone, and allow_commands covers undos", async () => {
  const project = new Project();
  project.template("flow", [
    { id: "a", compensate: ["true"] },
    { id: "b", needs: ["a"] },
  ]);
  project.write(
    ".horde/tests/t.toml",
    'template = "flow"\nsteps.b.outcomes = ["failed"]\nexpect.steps.a.state = "compensated"\n',
  );
  expect((await project.json(["test"])).ok).toBe(true);
  project.settings({ allow_commands: false });
  expect((await project.horde("run", "flow")).stderr).toContain("allow_commands = false");
});

test("a cancel finishes an undo that a resume had taken up, with its step's output", async () => {
  const { project, note, fixed, notes } = saga();
  const reached = project.flag("reached");
  const a = shell("a", "echo id7", {
    compensate: ["sh", "-c", `${reached.set}; ${fixed.wait}; ${note("-${a.result}")}`],
  });
  const owner = begin(project, [a, shell("c", "false", { needs: ["a"] })]);
  await reached.raised();
  await kill(owner);
  const resumed = project.start(["resume", "last"]);
  await expect.poll(() => resumed.output.stderr, { timeout: 30_000 }).toContain("a[undo]: started");
  const cancelled = project.json(["cancel", "last"]);
  await resumed.ended;
  fixed.raise();
  await cancelled;
  expect(notes()).toBe("-id7");
});

test("an inclusion after an undone step goes on although that step failed once more", async () => {
  const { project, note, fixed, notes } = saga();
  const broken = project.flag("broken");
  project.template("child", [shell("in", note("in")), shell("repair", "true", whenFailed("in"))]);
  const steps = [
    shell("a", `! ${broken.test} || ${fixed.test}`, { compensate: ["true"] }),
    { id: "x", template: "child", needs: ["a"] },
    shell("c", fixed.test, { needs: ["x"] }),
  ];
  await project.run(steps, { code: 1 });
  broken.raise();
  await project.json(["resume", "last"], 1);
  fixed.raise();
  await project.json(["resume", "last"]);
  expect(notes()).toBe("in");
});

test("items of a repair that succeeded do not run again when the repair is needed anew", async () => {
  const { project, note, notes } = saga();
  const [second, third] = [project.flag("second"), project.flag("third")];
  const steps = [
    shell("a", `${second.test} && ! ${third.test}`, { compensate: ["true"] }),
    shell("repair", `${note("{{item}}")}; test {{item}} = 1 || ${third.test}`, {
      ...whenFailed("a"),
      for_each: { over: [1, 2], concurrency: 1 },
    }),
    shell("c", "false", { needs: ["a"] }),
  ];
  await project.run(steps, { code: 1 });
  second.raise();
  await project.json(["resume", "last"], 1);
  third.raise();
  await project.horde("resume", "last");
  expect(notes()).toBe("1 2 2");
});

const addSteps = (project, steps) =>
  project.horde("call", "add_steps", JSON.stringify({ task: "last", steps }));

test("a repair that is added to a failed task runs after the undone steps have run again", async () => {
  const { project, note, undoable, notes } = saga();
  await project.run([undoable("a"), shell("c", `${note("c")}; false`, { needs: ["a"] })], { code: 1 });
  await addSteps(project, [shell("repair", note("repair"), whenFailed("c"))]);
  await project.horde("watch", "last");
  expect((await project.json(["summary", "last"])).status).toBe("succeeded");
  expect(notes()).toBe("a c -a a repair");
});

test("no step is added while the task undoes its steps", async () => {
  const { project, fixed } = saga();
  const reached = project.flag("reached");
  const owner = begin(project, [
    shell("a", "true", { compensate: ["sh", "-c", `${reached.set}; ${fixed.wait}`] }),
    shell("c", "false", { needs: ["a"] }),
  ]);
  await reached.raised();
  const { stdout, stderr } = await addSteps(project, [shell("repair", "true", whenFailed("c"))]);
  fixed.raise();
  expect(stdout + stderr).toContain("undoing its steps");
  expect((await owner.ended).code).toBe(1);
});

test("the cancel of a failed task warns of an undo that had failed", async () => {
  const project = new Project();
  await project.run([shell("a", "true", { compensate: ["false"] }), shell("c", "false", { needs: ["a"] })], {
    code: 1,
  });
  expect((await project.json(["cancel", "last"])).warnings).toEqual([
    expect.stringContaining("could not be undone"),
  ]);
});

test("after a cancel in an inclusion's rollback, a resume runs all its undone steps again", async () => {
  const { project, note, fixed, notes } = saga();
  const reached = project.flag("reached");
  project.template("child", [
    shell("p", "test {{iteration}} != 2", {
      compensate: ["true"],
      loop: { until: "iteration == 3", max: 2 },
    }),
    shell("in", `sleep 0.5; ${note("in")}`, {
      compensate: ["sh", "-c", `${reached.set}; ${fixed.wait}; ${note("-in")}`],
    }),
  ]);
  const owner = begin(project, [{ id: "x", template: "child" }, shell("repair", "true", whenFailed("x"))]);
  await reached.raised();
  await kill(owner);
  const cancelled = project.json(["cancel", "last"]);
  await expect.poll(async () => (await attemptsOf(project)).length, { timeout: 30_000 }).toBeGreaterThan(4);
  fixed.raise();
  await cancelled;
  await project.json(["resume", "last"]);
  expect(notes()).toBe("in -in in");
});

test("undos that are tried again follow the order in which their steps last finished", async () => {
  const { project, note, notes } = saga();
  const swapped = project.flag("swapped");
  const step = (id, isSlow) =>
    shell(id, `if ${isSlow}; then sleep 0.5; fi`, {
      scope: [id],
      compensate: ["sh", "-c", `${note(id)}; false`],
    });
  const steps = [
    step("a", swapped.test),
    step("b", `! ${swapped.test}`),
    shell("c", "false", { needs: ["a", "b"] }),
  ];
  await project.run(steps, { code: 1 });
  swapped.raise();
  await project.json(["resume", "last"], 1);
  await project.json(["resume", "last"], 1);
  expect(notes()).toBe("b a b a a b a b a b");
});
