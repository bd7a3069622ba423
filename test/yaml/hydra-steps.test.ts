import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually, outcomes, stepOf } from "../support/project.js";
import { ask, Folder, gate, routed, routes, says } from "./support.js";

test("a prompt is its parts and nothing else, and files carry the dependencies", async () => {
  const folder = new Folder();
  folder.write("work 7/notes/b.md", "\uFEFFbee\r\n");
  folder.write("work 7/notes/deep/a.md", "ay");
  folder.write("work 7/CLAUDE.md", "a guide");
  folder.agents({ first: "printf ' found\\n\\n'" });
  const run = await folder.flow(
    {
      inputs: { n: { required: true }, text: {} },
      workdir: "./work {{inputs.n}}",
      user_preamble: "Case {{ inputs.n }}",
      steps: [
        ask("first", { prompt: "{{ inputs.text }} {{ other }}", output: "out/first.md" }),
        ask("second", { inject: ["./out/first.md", "notes/**/*.md", "none/*"] }),
      ],
    },
    0,
    ...["--var", "n=7", "--var", "text={{ inputs.n }} $& ${a.result}"],
  );
  expect(run).toMatchObject({ branch: null, folder: folder.path("work 7") });
  expect(folder.read("work 7/out/first.md")).toBe(" found\n\n");
  expect(folder.prompt("first").split("\n\n---\n\n")).toEqual([
    "Case 7",
    "{{ inputs.n }} $& ${a.result} {{ other }}",
    expect.stringMatching(/^\[Output contract\]\n.*out\/first\.md/),
  ]);
  expect(folder.prompt("second").split("\n\n---\n\n")).toEqual([
    "Case 7",
    "[File: out/first.md]\n found\n\n",
    "[File: notes/b.md]\nbee\n",
    "[File: notes/deep/a.md]\nay",
    "do second",
  ]);
});

test("--var beats --var-file beats a default, and numbers stay as they are written", async () => {
  const folder = new Folder();
  folder.write("vars.yaml", "a: file\nb: 007\nextra: true\n");
  const file = `inputs: { a: { default: x }, b: { default: x }, c: { default: 1.10 } }
steps: [{ id: s, prompt: "{{ inputs.a }} {{ inputs.b }} {{ inputs.c }} {{ inputs.extra }}" }]`;
  await folder.flow(file, 0, "--var-file", "vars.yaml", "--var", "a=first", "--var", "a=flag");
  expect(folder.prompt("s")).toBe("flag 007 1.10 True");
});

test("a step's own value replaces the file's default", async () => {
  const folder = new Folder();
  folder.agents({ a: 'echo "$HORDE_MODEL"; test $N = 2', b: 'echo "$HORDE_MODEL"; false' });
  const run = await folder.flow(
    {
      defaults: { retry: 1, model: "big" },
      steps: [ask("a"), ask("b", { after: "a", retry: 0, model: "small" })],
    },
    1,
  );
  expect(run.steps.map(({ result, attempts }) => [result, attempts])).toEqual([
    ["big", 2],
    ["small", 1],
  ]);
});

test("a skip does not spread, and a missing file is not retried or routed", async () => {
  const folder = new Folder();
  const run = await folder.flow(
    [
      ask("skipped", { when: "inputs.mode == 'deep'", output: "deep.md" }),
      ask("next", { after: "skipped" }),
      ask("reader", { after: "next", inject: "deep.md", retry: 3, ...routes({ failure: "rescue" }) }),
      routed("rescue"),
    ],
    1,
  );
  expect([folder.order(), outcomes(run).skipped, stepOf(run, "reader").attempts]).toEqual([
    "next",
    "not_needed",
    1,
  ]);
  expect(stepOf(run, "reader").error).toContain('"deep.md"');
});

test("a retry is told what the check said, and starts from the conversation that it resumes", async () => {
  const folder = new Folder();
  folder.agents({ fix: says("draft one", "no, two fail", "draft two", "YES") });
  await folder.flow([
    ask("study"),
    ask("fix", {
      resume: "study",
      retry: 1,
      retry_inject: "check_output",
      check: { prompt: "green?", success_pattern: "yes" },
    }),
    ask("last", { resume: "fix" }),
  ]);
  expect(folder.prompt("fix", 2)).toMatch(/do study.*study 1.*do fix.*draft one.*green\?$/s);
  expect(folder.prompt("fix", 3)).toMatch(
    /study 1.*\[Output from previous attempt\]\nno, two fail\n\n\[Retry with the above feedback\]\n\n---\n\ndo fix$/s,
  );
  expect(folder.prompt("last")).toMatch(/study 1.*draft two.*YES.*do last$/s);
  expect(folder.prompt("last")).not.toContain("draft one");
});

test("success_pattern reads the last line, and an empty reply is no output", async () => {
  const folder = new Folder();
  folder.agents({ a: says("pass\nfail\n\n", "", "fail\n  PASS  \n") });
  await folder.flow([ask("a", { ...gate, retry: 2, retry_inject: "last_output", output: "a.md" })]);
  expect(folder.prompt("a", 2)).toContain("attempt]\npass\nfail\n\n[Retry");
  expect(folder.prompt("a", 3)).not.toContain("[Retry");
});

test("a timeout is a failure that a route can take", async () => {
  const folder = new Folder();
  folder.agents({ slow: "sleep 60" });
  const run = await folder.flow([
    ask("slow", { timeout: 0.3, ...routes({ failure: "rescue" }) }),
    routed("rescue"),
  ]);
  expect([folder.order(), stepOf(run, "slow").error]).toEqual([
    "slow rescue",
    expect.stringContaining("timed out"),
  ]);
});

test("steps run side by side without a limit, or with one", async () => {
  const folder = new Folder();
  const ids = ["a", "b", "c", "d", "e", "f"];
  for (const id of ids)
    folder.agent(id, [folder.flag(id).set, ...ids.map((other) => folder.flag(other).wait)].join("\n"));
  await folder.flow(
    ids.map((id) => ask(id)),
    0,
    "--concurrency",
    "0",
  );
  for (const id of ids) folder.agent(id, "mkdir busy && sleep 0.05 && rmdir busy");
  await folder.flow(
    ids.map((id) => ask(id)),
    0,
    "--concurrency",
    "1",
  );
});

test("a failure lets running steps end and starts no other; a resume pays only for the rest", async () => {
  const folder = new Folder();
  const go = folder.flag("go");
  folder.agents({ bad: "test $N = 2", slow: go.wait });
  const owner = folder.start([
    "run",
    folder.file([ask("bad"), ask("slow"), ask("later", { after: "slow" })]),
  ]);
  await eventually(() => owner.output.stderr.includes("bad: failed"));
  go.raise();
  const ended = await owner.ended;
  expect([ended.code, outcomes(JSON.parse(ended.stdout))]).toEqual([
    1,
    { bad: "failed", slow: "succeeded", later: "blocked" },
  ]);
  await folder.json(["resume", "last"]);
  expect(folder.calls().sort()).toEqual(["bad", "bad", "later", "slow"]);
});

test("a reply that was paid for is not asked for again after a kill during its check", async () => {
  const folder = new Folder();
  const checking = folder.flag("checking");
  folder.agents({ a: `case $N in 1) echo work;; 2) ${checking.set}; sleep 60;; *) echo yes;; esac` });
  const owner = folder.start([
    "run",
    folder.file([ask("a", { output: "a.md", check: { prompt: "done?", success_pattern: "yes" } })]),
  ]);
  await checking.raised();
  owner.child.kill("SIGKILL");
  await owner.ended;
  await folder.json(["resume", "last"]);
  expect([folder.calls().length, folder.prompt("a", 3).endsWith("done?"), folder.read("a.md")]).toEqual([
    3,
    true,
    "work\n",
  ]);
});

test("an output cannot leave the working directory through a link", async () => {
  const folder = new Folder();
  mkdirSync(folder.path("../outside"));
  symlinkSync("../outside", folder.path("link"));
  const run = await folder.flow([ask("a", { output: "link/a.md" })], 1);
  expect([stepOf(run, "a").error, folder.calls(), existsSync(folder.path("../outside/a.md"))]).toEqual([
    expect.stringContaining("leads out"),
    [],
    false,
  ]);
});

test("the run's folder follows the journal, also across a resume", async () => {
  const folder = new Folder();
  folder.agents({ review: says("fail", "pass"), publish: "test $N = 2" });
  const steps = [
    ask("review", { ...gate, ...routes({ success: "publish", failure: "fix" }) }),
    routed("fix", routes({ success: "review" })),
    routed("publish"),
  ];
  await folder.flow({ name: "paper", inputs: { a: { default: "b" } }, steps }, 1);
  const [name] = readdirSync(folder.path(".hydra/runs"));
  const read = (file) => folder.read(`.hydra/runs/${name}/${file}`);
  expect(name).toMatch(/^\d{8}-\d{6}-[0-9a-f]{6}$/);
  expect(JSON.parse(read("result.json")).status).toBe("failure");
  await folder.json(["resume", "last"]);
  expect(JSON.parse(read("meta.json"))).toMatchObject({
    pipeline_name: "paper",
    inputs: { a: "b" },
    workdir: folder.repo,
  });
  expect(JSON.parse(read("result.json")).status).toBe("success");
  expect([read("steps/review/check.txt"), read("steps/review/run-2/output.md")]).toEqual(["fail", "pass"]);
  expect(JSON.parse(read("steps/review/run-2/meta.json"))).toMatchObject({ status: "success", iteration: 2 });
  expect(read("agent-trace.log")).toContain("do fix");
  const events = read("events.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).event);
  const [judged, plain] = ["step_start check step_result route", "step_start step_result"];
  expect(events.join(" ")).toBe(
    `${judged} ${plain} back_jump ${judged} ${plain} pipeline_done ${plain} pipeline_done`,
  );
});

test("-v prints prompts and logs, and audit names the plan and sees the file change", async () => {
  const folder = new Folder();
  const { stderr, stdout } = await folder.horde("run", folder.file([ask("a")]), "-v");
  expect(stderr).toMatch(/=== a\n--- prompt\ndo a\n--- log\na 1/);
  const { task, plan_hash } = JSON.parse(stdout);
  expect(await folder.json(["audit", task])).toMatchObject({ plan_hash, verified: true, drift: [] });
  folder.file([ask("a", { retry: 1 })]);
  expect((await folder.json(["audit", plan_hash])).drift).toEqual(["flow"]);
  expect((await folder.json(["diff", "last", "flow.yaml"])).changed).toMatchObject([{ step: "a" }]);
  expect((await folder.json(["rerun", "last"])).plan_hash).not.toBe(plan_hash);
});

test("a dry run shows each prompt and leaves nothing behind", async () => {
  const folder = new Folder();
  const dry = await folder.flow(
    { workdir: "w", steps: [ask("a", { output: "a.md", model: "m" }), ask("b", { inject: "a.md" })] },
    0,
    "--dry-run",
  );
  expect(dry.waves).toEqual([["a"], ["b"]]);
  expect(dry.steps).toMatchObject([
    { agents: [{ role: "claude", model: "m" }] },
    { prompt: expect.stringMatching(/^\[File: a.md\].*do b$/s) },
  ]);
  expect([readdirSync(folder.repo), folder.calls(), dry.warnings]).toEqual([["flow.yaml"], [], []]);
});

test("a version may stand in quotes, and a condition may be yes or no", async () => {
  const folder = new Folder();
  await folder.flow(`version: "1"\nsteps: [{ id: a, prompt: p, when: no }, { id: b, prompt: p, when: yes }]`);
  expect(folder.order()).toBe("b");
});

test("a folder is not injected, nor passed over in a loop", async () => {
  const folder = new Folder();
  folder.write("logs/one.txt", "text");
  const run = await folder.flow([ask("a", { inject: "logs", routes: [{ if: "failure", goto: "a" }] })], 1);
  expect(JSON.stringify(run.steps)).toContain("write logs/*");
});

test("the run's folder holds a reply as it was given", async () => {
  const folder = new Folder();
  folder.agents({ a: "printf 'text\\n\\n'" });
  await folder.flow([ask("a")]);
  const [run] = readdirSync(`${folder.repo}/.hydra/runs`);
  expect(folder.read(`.hydra/runs/${run}/steps/a/output.md`)).toBe("text\n\n");
});

test("submit does not take a workflow's file for an objective", async () => {
  const folder = new Folder();
  const { code, stderr } = await folder.horde("submit", folder.file([ask("a")]));
  expect([code, stderr]).toEqual([2, expect.stringContaining("--template")]);
});
