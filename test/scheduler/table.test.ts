import { describe, expect, test } from "vitest";
import { action, group, Simulation } from "./simulation.js";

const any = { join: "any" };
const inX = { in: "x" };

/** Each row: the steps, those that fail, the outcomes that matter, and the task's. */
function rows(cases) {
  test.each(cases)("%s", (_, steps, failing, outcomes, status) => {
    const run = new Simulation(steps).finish(failing);
    expect(run.outcomes).toMatchObject(outcomes);
    expect(run.state.status).toBe(status);
  });
}

describe("the table", () => {
  const branch = [action("a"), action("fix", ["a:failed"])];
  rows([
    [
      "a branch not taken is not needed, nor is what needs it",
      [...branch, action("b", ["fix"])],
      [],
      { fix: "not_needed", b: "not_needed" },
      "succeeded",
    ],
    [
      "a failure blocks what needs it, and other branches go on",
      [action("a"), action("b", ["a"]), action("c", ["b"]), action("d")],
      ["a"],
      { b: "blocked", c: "blocked", d: "succeeded" },
      "failed",
    ],
    [
      "blocked wins over not needed",
      [...branch, action("b"), action("c", ["fix", "b"])],
      ["b"],
      { c: "blocked" },
      "failed",
    ],
    [
      "when on a skipped step runs",
      [...branch, action("b", ["fix:skipped"])],
      [],
      { b: "succeeded" },
      "succeeded",
    ],
    [
      "when on a blocked step is blocked",
      [action("a"), action("b", ["a"]), action("c", ["b:skipped"])],
      ["a"],
      { c: "blocked" },
      "failed",
    ],
    [
      "a repair that succeeds handles the failure",
      branch,
      ["a"],
      { a: "failed", fix: "succeeded" },
      "succeeded",
    ],
    ["a repair that fails handles nothing", branch, ["a", "fix"], { fix: "failed" }, "failed"],
    [
      "join any runs past a branch not taken",
      [...branch, action("j", ["a", "fix"], any)],
      [],
      { j: "succeeded" },
      "succeeded",
    ],
    [
      "join any runs past a handled failure",
      [...branch, action("j", ["a", "fix"], any)],
      ["a"],
      { j: "succeeded" },
      "succeeded",
    ],
    [
      "join any is blocked by an unhandled failure",
      [action("a"), action("b"), action("j", ["a", "b"], any)],
      ["a"],
      { j: "blocked" },
      "failed",
    ],
    [
      "join any does not count a repair that it did not wait for",
      [...branch, action("b"), action("j", ["a", "b"], any)],
      ["a"],
      { j: "blocked" },
      "succeeded",
    ],
    [
      "join any may be the repair itself",
      [action("a"), action("b"), action("j", ["a:failed", "b"], any)],
      ["a"],
      { j: "succeeded" },
      "succeeded",
    ],
  ]);
});

describe("an inclusion is one unit", () => {
  const x = [action("x.a", [], inX), action("x.fix", ["x.a:failed"], inX)];
  const plan = [group("x"), ...x, action("after", ["x"])];
  rows([
    [
      "a repair not needed inside skips nothing outside",
      plan,
      [],
      { x: "succeeded", after: "succeeded" },
      "succeeded",
    ],
    [
      "a failure handled inside stays inside",
      plan,
      ["x.a"],
      { x: "succeeded", after: "succeeded" },
      "succeeded",
    ],
    ["an unhandled failure fails it", plan, ["x.a", "x.fix"], { x: "failed", after: "blocked" }, "failed"],
    [
      "a repair of it handles all that failed inside",
      [...plan, action("fix", ["x:failed"])],
      ["x.a", "x.fix"],
      { fix: "succeeded" },
      "succeeded",
    ],
    [
      "its steps are skipped with it",
      [action("a"), group("x", ["a:failed"]), ...x],
      [],
      { x: "not_needed", "x.a": "not_needed", "x.fix": "not_needed" },
      "succeeded",
    ],
  ]);
});

describe("starting", () => {
  test("the longest remaining chain goes first, then the author's order", () => {
    const steps = [action("a"), action("b"), action("long"), action("tail", ["long"])];
    expect(new Simulation(steps, { slots: 2 }).running).toEqual(["a", "long"]);
  });

  test("scopes overlap by whole component, and a step that waits holds back no other", () => {
    const steps = ["src", "src/a", "src2"].map((path) => action(path, [], { scope: [path] }));
    const run = new Simulation(steps);
    expect(run.running).toEqual(["src", "src2"]);
    run.end("src");
    expect(run.running).toEqual(["src/a", "src2"]);
  });

  test("a backoff frees the slot, and says when to decide again", () => {
    const run = new Simulation([action("a", [], { attempts: 2, backoff: 3 }), action("b")], { slots: 1 });
    run.end("a", "failed");
    expect(run.running).toEqual(["b"]);
    run.end("b");
    expect([run.running, run.wakeAt]).toEqual([[], 3000]);
  });

  test("attempt k takes hop k-1 of the fallbacks, and each change of role is an event", () => {
    const fallbacks = { worker: "strong", strong: "strongest" };
    const run = new Simulation([action("a", [], { attempts: 4 })], { fallbacks }).finish(["a"]);
    expect(run.step("a").attempts.map(({ role }) => role)).toEqual([
      "worker",
      "strong",
      "strongest",
      "strongest",
    ]);
    expect(run.events.filter(({ kind }) => kind === "executor.escalated")).toMatchObject([
      { step: "a", from: "worker", to: "strong" },
      { step: "a", from: "strong", to: "strongest" },
    ]);
  });

  test("an end that is reported twice counts once", () => {
    const run = new Simulation([action("a", [], { attempts: 2 })]);
    const ending = run.ending("a", "failed");
    run.decide([ending, ending]);
    expect(run.step("a")).toMatchObject({ status: "running", failures: 1 });
  });
});

describe("a resume", () => {
  test("reopens unhandled failures and what they blocked, and nothing else", () => {
    const steps = [
      action("ok"),
      action("handled"),
      action("fix", ["handled:failed"]),
      group("x"),
      action("x.a", [], inX),
      action("after", ["x"]),
    ];
    const run = new Simulation(steps).finish(["handled", "x.a"]);
    expect(run.resume()).toEqual(["after", "x", "x.a"]);
    expect(run.finish().state.status).toBe("succeeded");
  });

  test("leaves a failure to the repair that was interrupted", () => {
    const run = new Simulation([action("a"), action("fix", ["a:failed"])]);
    run.end("a", "failed");
    run.stop("interrupted");
    expect([run.resume(), run.running]).toEqual([[], ["fix"]]);
  });

  test.each(["interrupted", "cancelled"])(
    "neither adds nor takes attempts from a step %s between two",
    (how) => {
      const run = new Simulation([action("a", [], { attempts: 3, backoff: 1 })]);
      run.end("a", "failed");
      run.stop(how);
      run.resume();
      expect(run.finish(["a"]).step("a").attempts).toHaveLength(3);
    },
  );
});
