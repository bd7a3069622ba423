import { expect, test } from "vitest";
import { outcomes, stepOf } from "../support/project.js";
import { ask, Folder, gate, routed, routes, says } from "./support.js";

const [FAILS, SECOND] = [says("fail"), says("fail", "pass")];
const matching = (table) => ({
  check: { routes: Object.entries(table).map(([match, goto]) => ({ match, goto })) },
});
const review = (keys = {}, more = {}) => [
  ask("draft"),
  ask("review", { after: "draft", ...gate, ...routes({ success: "publish", failure: "revise" }) }),
  routed("revise", { max_iterations: 2, ...routes({ success: "review", ...more }), ...keys }),
  routed("publish"),
  ask("last", { after: "review" }),
];
const twoGates = [
  ask("draft"),
  ask("lint", { after: "draft", ...gate, ...routes({ failure: "tidy" }) }),
  routed("tidy", { max_iterations: 3, ...routes({ success: "lint" }) }),
  ask("test", { after: "lint", ...gate, ...routes({ failure: "draft" }) }),
];

test.each([
  [
    "a forward route comes before the origin's dependents",
    review(),
    { review: says("pass") },
    0,
    "draft review publish last",
  ],
  ["a loop that converges", review(), { review: SECOND }, 0, "draft review revise review publish last"],
  ["a loop that does not", review(), { review: FAILS }, 1, "draft review revise review revise"],
  [
    "an escape to a step",
    review({}, { max_iterations: "publish" }),
    { review: FAILS },
    0,
    "draft review revise review revise publish last",
  ],
  [
    "an escape to $end",
    review({}, { max_iterations: "$end" }),
    { review: FAILS },
    0,
    "draft review revise review revise",
  ],
  [
    "an escape to $fail",
    review({}, { max_iterations: "$fail" }),
    { review: FAILS },
    1,
    "draft review revise review revise",
  ],
  ["an unrouted failure in a loop", review(), { review: FAILS, revise: "false" }, 1, "draft review revise"],
  [
    "a jump to itself",
    [ask("a", { max_iterations: 3, ...matching({ again: "a", done: "$end" }) })],
    { a: says("again") },
    1,
    "a a a",
  ],
  [
    "no pattern matches",
    [ask("a", { ...matching({ x: "b" }), ...routes({ failure: "c" }) }), routed("b"), routed("c")],
    {},
    0,
    "a c",
  ],
  [
    "the first pattern wins, on the whole reply",
    [ask("a", matching({ two: "b", one: "c" })), routed("b"), routed("c")],
    { a: says("two\none") },
    0,
    "a b",
  ],
  ["$end stops later steps", [ask("a", routes({ success: "$end" })), ask("b", { after: "a" })], {}, 0, "a"],
  [
    "a report, and then $fail",
    [ask("a", routes({ failure: "b" })), routed("b", routes({ success: "$fail" })), ask("c", { after: "a" })],
    { a: "false" },
    1,
    "a b",
  ],
  ["failure to $fail", [ask("a", routes({ failure: "$fail" }))], { a: "false" }, 1, "a"],
  [
    "a jump to a skipped step",
    [ask("a", routes({ success: "b" })), routed("b", { when: false }), ask("c", { after: "a" })],
    {},
    0,
    "a c",
  ],
  ["an ordinary target runs once if chosen", [ask("a", routes({ success: "b" })), ask("b")], {}, 0, "a b"],
  ["and once if not", [ask("a", routes({ failure: "b" })), ask("b")], {}, 0, "a b"],
  [
    "nested loops",
    twoGates,
    { lint: says("fail", "pass", "fail", "pass"), test: SECOND },
    0,
    "draft lint tidy lint test draft lint tidy lint test",
  ],
  [
    "an inner counter is never reset",
    twoGates,
    { lint: says("fail", "fail", "pass", "fail"), test: FAILS },
    1,
    "draft lint tidy lint tidy lint test draft lint tidy",
  ],
  [
    "a loop of routed steps",
    [
      ask("plan", routes({ success: "code" })),
      routed("code", routes({ success: "test" })),
      routed("test", { ...gate, ...routes({ failure: "code", success: "ship" }) }),
      routed("ship"),
    ],
    { test: SECOND },
    0,
    "plan code test code test ship",
  ],
  [
    "a jump back to a step that another's route has called",
    [
      ask("plan", routes({ success: "code" })),
      routed("code"),
      ask("test", { after: "plan", ...gate, ...routes({ failure: "code" }) }),
    ],
    { test: SECOND },
    0,
    "plan code test code test",
  ],
  [
    "two fixes, each with its own counter",
    [
      ask("review", matching({ minor: "small", major: "big", pass: "$end" })),
      ...["small", "big"].map((id) => routed(id, { max_iterations: 2, ...routes({ success: "review" }) })),
    ],
    { review: says("minor", "major", "pass") },
    0,
    "review small review big review",
  ],
  [
    "one step that goes back by different lengths",
    [
      ask("design"),
      ask("code", { after: "design" }),
      ask("test", { after: "code", ...matching({ bug: "code", flaw: "design", pass: "$end" }) }),
    ],
    { test: says("bug", "flaw", "pass") },
    0,
    "design code test code test design code test",
  ],
  [
    "only the chosen side runs again",
    [
      ask("front"),
      ask("back"),
      ask("test", { after: ["front", "back"], ...matching({ ui: "front", db: "back", pass: "$end" }) }),
    ],
    { test: says("db", "ui", "pass") },
    0,
    "front back test back test front test",
  ],
  [
    "two reviewers send one draft back once",
    [
      ask("draft"),
      ...["x", "y"].map((id) => ask(id, { after: "draft", ...gate, ...routes({ failure: "draft" }) })),
    ],
    { x: SECOND, y: SECOND },
    0,
    "draft x y draft x y",
  ],
  [
    "a list's other step runs in each pass",
    [
      ask("a", { ...gate, ...routes({ failure: ["note", "fix"] }) }),
      routed("note"),
      routed("fix", routes({ success: "a" })),
    ],
    { a: says("fail", "fail", "pass") },
    0,
    "a note fix a note fix a",
  ],
  [
    "loop_body",
    [
      ask("a"),
      ask("b", { after: "a" }),
      ask("c", { after: "b" }),
      ask("d", { after: "c", loop_body: ["a", "c"], ...gate, ...routes({ failure: "a" }) }),
    ],
    { d: SECOND },
    0,
    "a b c d a c d",
  ],
  [
    "an inner jump reaches a step that the outer pass left out",
    [
      ask("a"),
      ask("b", { after: "a" }),
      ask("c", { after: "b", ...gate, ...routes({ failure: "b" }) }),
      ask("d", { after: "c", loop_body: ["a", "c"], ...gate, ...routes({ failure: "a" }) }),
    ],
    { c: says("pass", "fail", "pass"), d: SECOND },
    0,
    "a b c d a c b c d",
  ],
  [
    "one handler for steps side by side",
    [ask("a", routes({ failure: "h" })), ask("b", routes({ failure: "h" })), routed("h")],
    { a: "false", b: "false" },
    0,
    "a b h",
  ],
  [
    "one handler for steps in a row",
    [ask("a", routes({ failure: "h" })), ask("b", { after: "a", ...routes({ failure: "h" }) }), routed("h")],
    { a: "false", b: "false" },
    0,
    "a h b h",
  ],
])("%s", async (_, steps, agents, code, order) => {
  const folder = new Folder();
  folder.agents(agents);
  await folder.flow(steps, code, "--concurrency", "1");
  expect(folder.order()).toBe(order);
});

test("a goto list runs side by side", async () => {
  const folder = new Folder();
  const [x, y] = [folder.flag("x"), folder.flag("y")];
  folder.agents({ x: `${x.set}; ${y.wait}`, y: `${y.set}; ${x.wait}` });
  const run = await folder.flow([ask("a", routes({ success: ["x", "y"] })), routed("x"), routed("y")]);
  expect(outcomes(run)).toEqual({ a: "succeeded", x: "succeeded", y: "succeeded" });
});

test("$end beside a failing step does not pass over that step's handler", async () => {
  const folder = new Folder();
  const ended = `until grep -qx quick '${folder.root}/calls'; do sleep 0.05; done; sleep 1`;
  folder.agents({ slow: `${ended}; false` });
  const steps = [
    ask("quick", routes({ success: "$end" })),
    ask("slow", routes({ failure: "report" })),
    routed("report", routes({ success: "$fail" })),
    ask("later", { after: "slow" }),
  ];
  expect(outcomes(await folder.flow(steps, 1))).toMatchObject({ slow: "failed", report: "succeeded" });
  expect(folder.calls()).not.toContain("later");
});

test("in a loop a file may be missing at first, and a fix goes on with its conversation", async () => {
  const folder = new Folder();
  folder.agents({ review: says("fail one", "fail two", "pass") });
  await folder.flow([
    ask("study"),
    ask("draft", { after: "study", inject: "review.md" }),
    ask("review", { after: "draft", output: "review.md", ...gate, ...routes({ failure: "revise" }) }),
    routed("revise", { resume: "study", ...routes({ success: "draft" }) }),
  ]);
  expect([folder.prompt("draft"), folder.prompt("draft", 3)]).toEqual([
    "do draft",
    "[File: review.md]\nfail two\n\n---\n\ndo draft",
  ]);
  expect(folder.prompt("revise", 2)).toMatch(/study 1.*revise 1.*do revise$/s);
  expect((await folder.horde("logs", "last", "review")).stdout).toBe("pass");
});

test("in a loop, a missing file that is no step's output fails the run", async () => {
  const folder = new Folder();
  const run = await folder.flow(
    [
      ask("draft", { inject: "reveiw.md" }),
      ask("review", { after: "draft", output: "review.md", ...gate, ...routes({ failure: "draft" }) }),
    ],
    1,
  );
  expect(JSON.stringify(run.steps)).toMatch(/reveiw\.md.* for its prompt is not in/);
  expect(folder.order()).toBe("");
});

test("a resume gives a loop that did not converge one more pass, and never passes over $fail", async () => {
  const folder = new Folder();
  folder.agents({ review: says("fail", "fail", "pass") });
  const failed = await folder.flow(review(), 1);
  expect(stepOf(failed, "review-loop").error).toContain("loop did not converge");
  await folder.json(["resume", "last"]);
  expect(folder.order()).toBe("draft review revise review revise review publish last");
  expect((await folder.flow([ask("a", routes({ success: "$fail" }))], 1)).reason).toContain("$fail");
  await folder.json(["resume", "last"], 1);
  expect(folder.order()).toMatch(/last a$/);
});

test("a kill in the second pass repeats only the step that was running", async () => {
  const folder = new Folder();
  const second = folder.flag("second");
  folder.agents({ review: FAILS, revise: `test $N != 2 || { ${second.set}; sleep 60; }` });
  const owner = folder.start(["run", folder.file(review({ max_iterations: 3 }))]);
  await second.raised();
  owner.child.kill("SIGKILL");
  await owner.ended;
  await folder.json(["resume", "last"], 1);
  expect(folder.order()).toBe("draft review revise review revise revise review revise");
});

test.each([
  [
    "overlap",
    [
      ask("a"),
      ask("b", { after: "a" }),
      ask("c", { after: "b", ...routes({ failure: "a" }) }),
      ask("d", { after: "c", ...routes({ failure: "b" }) }),
    ],
    /b, c, d overlaps the loop over a, b, c|a, b, c overlaps/,
  ],
  [
    "one list would send back by different lengths",
    [
      ask("a"),
      ask("b", { after: "a", ...routes({ failure: ["x", "y"] }) }),
      routed("x", routes({ success: "a" })),
      routed("y", routes({ success: "b" })),
    ],
    /x, y run side by side/,
  ],
  [
    "are entered in the middle",
    [
      ask("s", routes({ success: "x", failure: "y" })),
      routed("x", routes({ success: "y" })),
      routed("y", routes({ failure: "x" })),
    ],
    /"s" jumps to y, into the middle/,
  ],
])("loops that %s are refused by name", async (_, steps, message) => {
  const { diagnostics } = await new Folder().check(steps);
  expect(diagnostics).toMatchObject([{ code: "unsupported-flow", message: expect.stringMatching(message) }]);
});
