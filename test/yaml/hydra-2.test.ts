import { expect, test } from "vitest";
import { outcomes, stepOf } from "../support/project.js";
import { ask, Folder, says } from "./support.js";

const verdict = ["OK", "NOT OK"];
const looped = (loop = {}) => ({
  version: 2,
  steps: [
    ask("doubts", { when: "steps.judge.verdict in ['NOT OK', None]" }),
    ask("judge", { inject: "draft.md", output: "judge.md", verdict }),
    ask("mend", { resume: "draft", inject: "judge.md" }),
    ask("draft", { output: "draft.md" }),
  ],
  loops: [
    {
      id: "rounds",
      body: ["judge"],
      fix: "mend",
      until: "steps.judge.verdict == 'OK'",
      max_rounds: 2,
      ...loop,
    },
  ],
});

test.each([
  ["ends early", {}, says("fine\n**ok**"), 0, "draft judge"],
  ["is mended", {}, says("not ok", "OK"), 0, "draft judge mend judge"],
  ["runs out", {}, says("NOT OK"), 1, "draft judge mend judge"],
  ["runs out and goes on", { on_exhausted: "continue" }, says("NOT OK"), 0, "draft judge mend judge doubts"],
  [
    "has a reply without one verdict, which is retried",
    {},
    says("OK or NOT OK", "OK"),
    0,
    "draft judge judge",
  ],
  ["never gets a verdict", { on_exhausted: "continue" }, says("OKAY"), 1, "draft judge judge"],
])("a loop that %s", async (_, loop, judge, code, order) => {
  const folder = new Folder();
  folder.agents({ judge });
  await folder.flow(looped(loop), code);
  expect(folder.order()).toBe(order);
  expect(folder.prompt("judge")).toMatch(/\[Output contract\][^[]* as a file.*\[Verdict\].*OK, NOT OK$/s);
});

test("a resume of a loop that ran out starts with the fix", async () => {
  const folder = new Folder();
  folder.agents({ judge: says("NOT OK", "NOT OK", "OK") });
  await folder.flow(looped(), 1);
  await folder.json(["resume", "last"]);
  expect(folder.order()).toBe("draft judge mend judge mend judge");
});

test("a verdict may have a prompt of its own, and forks do not see each other", async () => {
  const folder = new Folder();
  folder.agents({ base: says("long text", "ok") });
  const steps = [
    ask("base", { verdict: { values: verdict, prompt: "Good for {{ inputs.who }}?" } }),
    ask("x", { resume: "base", fork: true }),
    ask("y", { resume: "base", fork: true, after: "x" }),
    ask("z", { resume: "x" }),
  ];
  await folder.flow({ version: 2, inputs: { who: { default: "us" } }, steps });
  expect(folder.prompt("base", 2)).toMatch(/long text.*Good for us\?/s);
  expect([folder.prompt("y").includes("do x"), folder.prompt("z").includes("do x")]).toEqual([false, true]);
});

test("a skipped step's file may be absent, but it cannot be resumed", async () => {
  const folder = new Folder();
  const steps = [
    ask("a", { when: false, output: "a.md" }),
    ask("b", { inject: "a.md" }),
    ask("c", { after: "b", resume: "a" }),
  ];
  const run = await folder.flow({ version: 2, steps }, 1);
  expect([folder.order(), stepOf(run, "c").error]).toEqual([
    "b",
    expect.stringContaining('"a", which was skipped'),
  ]);
});

test("a failure cancels the rest, and a resume takes it up", async () => {
  const folder = new Folder();
  const slow = folder.flag("slow");
  folder.agents({ bad: `${slow.wait}; test $N = 2`, slow: `${slow.set}; test $N = 2 || sleep 600` });
  const run = await folder.flow(
    { version: 2, steps: [ask("bad", { retry: 0 }), ask("slow"), ask("next", { after: "slow" })] },
    1,
  );
  expect(outcomes(run)).toEqual({ bad: "failed", slow: "cancelled", next: "cancelled" });
  expect((await folder.json(["resume", "last"])).status).toBe("succeeded");
});

test.each([
  ["NOT OK", 1, "first aside"],
  ["OK", 0, "first middle aside last"],
])(
  "after %s, a step in the middle of a conversation can be resumed only if it ran",
  async (said, code, order) => {
    const folder = new Folder();
    folder.agents({ first: says(said) });
    const steps = [
      ask("first", { verdict }),
      ask("middle", { resume: "first", when: "steps.first.verdict == 'OK'" }),
      ask("aside", { resume: "first", after: "middle" }),
      ask("last", { resume: "middle", after: "aside" }),
    ];
    const run = await folder.flow({ version: 2, steps }, code);
    expect(folder.order()).toBe(order);
    if (code === 0) expect(folder.prompt("last")).toMatch(/do first.*middle 1.*aside 1.*do last$/s);
    else expect(stepOf(run, "last").error).toContain("which was skipped");
  },
);
