import { expect, test } from "vitest";
import * as horde from "../../dist/lib/index.js";
import { Project, shell, simulated } from "../support/project.js";

test("compile and run agree with the command", async () => {
  const project = new Project();
  project.template("flow", [shell("write", "echo {{task}} > note.txt", { scope: ["note.txt"] })]);
  const input = { ...project.place, template: "flow", objective: "hello" };
  const { plan_hash, bytes } = await horde.compile(input);
  expect((await project.horde("plan", "flow", "--objective", "hello")).stdout).toBe(bytes);

  const seen = [];
  const summary = await horde.run({ ...input, expect: plan_hash }, { onEvent: (event) => seen.push(event) });
  expect(project.show(summary.branch, "note.txt")).toBe("hello");
  expect(await project.json(["summary", "last"])).toEqual(summary);
  expect(await project.json(["events", "last", "--after", "1"])).toEqual(seen);
});

test("a failed task is returned; bad files and bad input are thrown", async () => {
  const project = new Project();
  project.template("fails", [shell("bad", "exit 1")]);
  project.template("broken", [simulated("a", { needs: ["b"] })]);
  const run = (input) => horde.run({ ...project.place, ...input });
  expect((await run({ template: "fails" })).status).toBe("failed");

  const invalid = await run({ template: "broken" }).catch((error) => error);
  expect(invalid).toBeInstanceOf(horde.InvalidFiles);
  expect(invalid.diagnostics).toMatchObject([{ code: "unknown-step", line: expect.any(Number) }]);

  const refusal = await run({ templte: "fails" }).catch((error) => error);
  expect(refusal).toBeInstanceOf(horde.Refusal);
  expect(refusal.hint).toContain("template");
});

test("a signal interrupts a task, and resume finishes it", async () => {
  const project = new Project();
  const [started, go] = [project.flag("started"), project.flag("go")];
  project.template("flow", [shell("hold", `${started.set}; ${go.wait}`)]);
  const stop = new AbortController();
  const running = horde.run({ ...project.place, template: "flow" }, { signal: stop.signal });
  await started.raised();
  stop.abort();
  const { task, status } = await running;
  expect(status).toBe("interrupted");
  go.raise();
  expect((await horde.resume({ ...project.place, task })).status).toBe("succeeded");
});

test("submit and watch run a task in another process", async () => {
  const { place } = new Project();
  const { id } = await horde.submit({ ...place, template: "simulated", objective: "try it" });
  expect((await horde.watch({ ...place, task: id }, () => {})).status).toBe("succeeded");
});
