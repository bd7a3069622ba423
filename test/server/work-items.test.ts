import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { agent } from "../run/support.js";
import { eventually, Project, shell } from "../support/project.js";
import { flowFile, idle, serve } from "./support.js";

const ITEMS = "/v1/harness/work-items";
const item = (external_id, more = {}) => ({
  source: "jira",
  external_id,
  title: `title ${external_id}`,
  ...more,
});
const reaches = (api, id, status) =>
  eventually(async () => {
    const found = await api.ok(`${ITEMS}/${id}`);
    return found.status === status && found;
  });

function withHarness(source = "{ kind: jira, auto_run: true }") {
  const project = new Project();
  flowFile(project, "fix");
  project.write("config/harnesses/b.yaml", `workflow: fix\nsource: ${source}\ndefaults: { priority: 1 }\n`);
  return project;
}

test("an item goes to the first enabled harness that matches, and a repeat changes only its content", async () => {
  const project = withHarness("{ kind: '*' }");
  project.write("config/harnesses/a.yaml", "workflow: fix\nsource: { kind: jira, filter: { project: P } }\n");
  project.write("config/harnesses/0.yaml", "workflow: fix\nsorce: { kind: jira }\n");
  const api = await serve(project);
  const inP = { metadata: { project: "P" } };
  const first = await api.ok(ITEMS, item("1", inP));
  expect(first).toMatchObject({
    harness_id: "a",
    status: "new",
    priority: 0,
    queued: false,
    duplicate: false,
  });
  expect(await api.ok(ITEMS, item(2))).toMatchObject({ harness_id: "b", external_id: "2", priority: 1 });
  await api.ok("/v1/harness/harnesses/a/toggle", { enabled: false });
  expect((await api.ok(ITEMS, item("3", inP))).harness_id).toBe("b");
  await api.ok(`${ITEMS}/${first.id}/claim`, {});
  expect((await api.ask(`${ITEMS}/${first.id}/claim`, {})).status).toBe(409);
  expect(await api.ok(ITEMS, item("1", { title: "later" }))).toMatchObject({
    id: first.id,
    title: "later",
    status: "claimed",
    duplicate: true,
    ...inP,
  });
  expect((await api.ask(`${ITEMS}/${first.id}/run`, {})).json.error).toContain("switched off");
  expect([api.output.stderr.includes("sorce"), project.calls()]).toEqual([true, []]);
});

test("an item follows its run: failed, new after a cancel, and done", async () => {
  const project = withHarness();
  const reached = project.flag("reached");
  project.agent("fix", "false");
  const api = await serve(project);
  const { id } = await api.ok(ITEMS, item("1"));
  await reaches(api, id, "failed");
  project.agent("fix", `${reached.set}; sleep 30`);
  const answers = await Promise.all([1, 2].map(() => api.ask(`${ITEMS}/${id}/run`, {})));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
  await reached.raised();
  expect((await api.ask(`${ITEMS}/${id}/status`, { status: "new" })).status).toBe(409);
  const { run_id } = await api.ok(`${ITEMS}/${id}`);
  await api.ok(`/v1/workflows/runs/${run_id}/cancel`, {});
  expect((await reaches(api, id, "new")).queued).toBe(false);
  project.agent("fix", "echo fine");
  await api.ok(`/v1/workflows/runs/${run_id}/resume`, {});
  await reaches(api, id, "done");
  expect(project.prompt("fix")).toContain("title 1");
  expect(await api.ok("/v1/harness/summary?window_secs=600")).toMatchObject({
    total: 2,
    success_rate: 0.5,
    failure_rate: 0.5,
    work_items: { done: 1 },
  });
  expect(await api.ok("/metrics")).toMatch(
    /^harness_runs_success_total 1$.*^harness_runs_error_total 1$.*^harness_run_duration_ms_count 2$/ms,
  );
});

test("repeats sent at once to two servers run once each, within the bound", async () => {
  const project = withHarness();
  const go = project.flag("go");
  project.agent("fix", `${go.wait}; echo fine`);
  const servers = await Promise.all([1, 2].map(() => serve(project, { args: ["--max-items", "2"] })));
  await Promise.all([..."abcdef"].flatMap((name) => servers.map((api) => api.ok(ITEMS, item(name)))));
  await eventually(() => project.calls().length >= 2);
  expect((await servers[0].ok("/v1/harness/summary")).work_items).toMatchObject({ new: 4, running: 2 });
  go.raise();
  await eventually(async () => (await servers[1].ok("/v1/harness/summary")).work_items.done === 6);
  expect([project.calls().length, (await idle(project)).length]).toEqual([6, 6]);
});

test("items wait while their workflow is broken, and one that a crash left reserved starts once", async () => {
  const project = withHarness();
  project.write("config/workflows/fix.yaml", "steps: [");
  const first = await serve(project);
  const ids = [(await first.ok(ITEMS, item("1"))).id, (await first.ok(ITEMS, item("2"))).id];
  first.child.kill();
  await first.ended;
  new Database(join(project.dataDir, "store/horde.db"))
    .exec(
      "UPDATE work_items SET status = 'running', run_id = 'reserved', queued = 0, follows = 1, updated = 0 WHERE external_id = '2'",
    )
    .close();
  flowFile(project, "fix");
  const api = await serve(project);
  await reaches(api, ids[0], "done");
  expect([(await reaches(api, ids[1], "done")).run_id, project.calls().length]).toEqual(["reserved", 2]);
});

test("a harness run shows its workspace, passes and changes", async () => {
  const project = new Project();
  project.agent("a", "echo more >> README.md; echo fine");
  project.write(
    "config/workflows/w.yaml",
    `harness: { workspace: { kind: git_worktree } }
steps: [{ id: l, type: loop, max_iterations: 3, until: "{{ iteration == 2 }}", body: [{ id: a, type: agent, template: worker, prompt: p }] }]`,
  );
  const api = await serve(project);
  const id = await api.start("w");
  await api.until(id, "success");
  expect(await api.ok(`/v1/harness/runs/${id}`)).toMatchObject({
    iterations: 2,
    workspace: { kind: "git_worktree", branch: `harness/${id}` },
    artifacts: { "changes.diff": expect.stringContaining("+more") },
  });
});

test("the operator's tools work without a server, and give a template its objective", async () => {
  const project = new Project();
  project.template("fix", [agent("a", { instructions: "{{task}} in {{project}}" })], { inputs: ["project"] });
  project.write("config/harnesses/h.yaml", "workflow: fix\nsource: { kind: jira }\n");
  const call = (name, input = {}) => project.json(["call", `harness_${name}`, JSON.stringify(input)]);
  expect((await call("toggle", { id: "h" })).enabled).toBe(false);
  expect((await call("list")).harnesses).toMatchObject([{ id: "h", enabled: false }]);
  await call("toggle", { id: "h" });
  const { id } = await call("ingest", item("1", { body: "body", metadata: { project: "P", other: 1 } }));
  const { run_id } = await call("run_item", { id });
  await idle(project);
  expect(project.prompt("a")).toContain("title 1\n\nbody in P");
  expect((await call("work_items", { status: "done" })).work_items).toMatchObject([{ id, run_id }]);
  expect([(await call("runs")).runs[0].id, (await call("summary")).success_rate]).toEqual([run_id, 1]);
});

test("an item whose run was interrupted or replaced never has two at work", async () => {
  const project = withHarness();
  project.agent("fix", "kill $PPID; sleep 30");
  const api = await serve(project);
  const { id } = await api.ok(ITEMS, item("1"));
  const { run_id } = await reaches(api, id, "running");
  await eventually(async () => project.calls().length === 1 && (await idle(project)));
  expect((await api.ask(`${ITEMS}/${id}/status`, { status: "new" })).status).toBe(409);
  await api.ok(`/v1/workflows/runs/${run_id}/cancel`, {});
  project.agent("fix", "echo fine");
  await api.ok(`${ITEMS}/${id}/run`, {});
  expect((await api.ask(`/v1/workflows/runs/${run_id}/resume`, {})).json.error).toContain(
    "has been given the run",
  );
  await reaches(api, id, "done");
});

test("an item waits for its broken harness, and for room among all runs", async () => {
  const project = withHarness("{ kind: '*', auto_run: true }");
  const go = project.flag("go");
  const own = "workflow: fix\nsource: { kind: jira, auto_run: true }\n";
  project.write("config/harnesses/a.yaml", `${own}titel: x`);
  project.template("busy", [agent("busy")]);
  project.agent("busy", `${go.wait}; echo fine`);
  const api = await serve(project, { args: ["--max-runs", "1"] });
  const { id, harness_id } = await api.ok(ITEMS, item("1"));
  const busy = await api.start("busy");
  project.write("config/harnesses/a.yaml", own);
  await sleep(600);
  expect([harness_id, (await api.ok(`${ITEMS}/${id}`)).status]).toEqual(["a", "new"]);
  go.raise();
  await api.until(busy, "success");
  await reaches(api, id, "done");
});

test("the time of a run whose process was killed stands still", async () => {
  const project = new Project();
  project.template("own", [shell("a", "kill -9 $PPID")]);
  await project.horde("run", "own");
  const listed = async () => (await project.json(["call", "harness_runs"])).runs;
  const first = await listed();
  expect(first).toMatchObject([{ status: "interrupted", tokens: 0 }]);
  expect(await listed()).toEqual(first);
});
