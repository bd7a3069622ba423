import { symlinkSync } from "node:fs";
import { request } from "node:http";
import { expect, test } from "vitest";
import { Store } from "../../src/store/store.js";
import { agent } from "../run/support.js";
import { eventually, Project, reply, shell } from "../support/project.js";
import { flowFile, serve } from "./support.js";

const RUNS = "/v1/workflows/runs";

test("all three formats are listed and run", async () => {
  const project = new Project();
  project.settings({ executors: { claude: { provider: "default" } } });
  project.template("own", [agent("t", { instructions: "{{task}} x{{n}}" })], { inputs: ["n"] });
  project.write(
    "config/workflows/h.yaml",
    "inputs: { who: { required: true } }\nsteps: [{ id: h, prompt: 'hi {{ inputs.who }}' }]",
  );
  flowFile(project, "w");
  const api = await serve(project);
  const { workflows } = await api.ok("/v1/workflows");
  expect(workflows.filter(({ source }) => source !== "builtin")).toMatchObject([
    { name: "own", format: "toml", inputs: ["task", "n"], ok: true },
    { name: "h", format: "hydra", inputs: ["who"], ok: true },
    { name: "w", format: "agent-os", ok: true },
  ]);
  const ids: string[] = [];
  for (const [name, input] of Object.entries({
    own: { task: "$(go)", n: 2 },
    h: { who: "you" },
    w: { title: "{{ 7 * 7 }}" },
  })) {
    ids.unshift(await api.start(name, input));
    expect((await api.until(ids[0], "success")).steps).toMatchObject([{ status: "success", retries: 0 }]);
  }
  expect([project.prompt("t"), project.prompt("h"), project.prompt("w")].join()).toMatch(
    /\$\(go\) x2.*hi you.*\{\{ 7 \* 7 \}\}/s,
  );
  const first = await api.ok(`${RUNS}?limit=2`);
  const second = await api.ok(`${RUNS}?limit=2&before=${first.next}`);
  expect([[...first.runs, ...second.runs].map(({ id }) => id), second.next]).toEqual([ids, null]);
  expect((await api.ok(`${RUNS}?workflow=h&status=success`)).runs).toMatchObject([{ id: ids[1] }]);
});

test("a bad request gets a 4xx that names the cause, and starts nothing", async () => {
  const project = new Project();
  project.template("own", [agent("t", { instructions: "{{task}}" })]);
  flowFile(project, "w");
  const api = await serve(project);
  const run = "/v1/workflows/w/run";
  for (const [status, cause, path, body, options] of [
    [401, /token is needed/, run, {}, { bearer: "" }],
    [401, /not valid/, "/nowhere", undefined, { bearer: "wrong" }],
    [403, /Origin/, run, {}, { headers: { origin: "http://example.invalid" } }],
    [400, /not JSON/, run, "{"],
    [400, /inptu/, run, { inptu: {} }],
    [400, /nested/, run, `{"input":${"[".repeat(20_000)}${"]".repeat(20_000)}}`],
    [413, /1 MB/, run, { input: "x".repeat(1_100_000) }],
    [400, /task/, "/v1/workflows/own/run", {}],
    [400, /must be an object/, "/v1/workflows/own/run", { input: [] }],
    [404, /no workflow/, "/v1/workflows/..%2Fw/run", {}],
    [404, /no webhook/, "/v1/workflows/w/webhook", {}],
    [404, /no run/, `${RUNS}/last`],
    [400, /limit/, `${RUNS}?limit=0`],
    [400, /external_id/, "/v1/harness/work-items", { source: "s" }],
    [404, /no route/, "/nowhere"],
  ] as [number, RegExp, string, unknown?, object?][]) {
    const { json, ...answer } = await api.ask(path, body, options);
    expect([answer.status, json], path).toMatchObject([
      status,
      { error: expect.stringMatching(cause), hint: expect.stringMatching(/./) },
    ]);
  }
  const headers = { host: "example.invalid", authorization: `Bearer ${api.token}` };
  expect(
    await new Promise((done) =>
      request(`${api.url}${RUNS}`, { headers }, (answer) => done(answer.resume().statusCode)).end(),
    ),
  ).toBe(403);
  expect(await project.json(["list"])).toEqual([]);
});

test("a broken edit is reported, takes down nothing else, and heals", async () => {
  const project = new Project();
  for (const name of ["a", "b"]) flowFile(project, name);
  const api = await serve(project);
  project.write("config/workflows/a.yaml", "name: a\nsteps: [{ id: a, type: agnet }]\n");
  await eventually(() => api.output.stderr.includes("config/workflows/a.yaml:2"));
  expect(await api.ask("/v1/workflows/a/run", {})).toMatchObject({
    status: 400,
    json: { diagnostics: [{ line: 2 }] },
  });
  await api.until(await api.start("b"), "success");
  flowFile(project, "a");
  await api.until(await api.start("a"), "success");
});

test("a scoped token sees and touches only the workflows within its templates", async () => {
  const project = new Project();
  flowFile(project, "mine", "templates: [worker]");
  flowFile(project, "wider", "templates: [worker, reviewer]");
  flowFile(project, "bare");
  project.write(
    "config/server.yaml",
    "port: 1\nauth:\n  admin_tokens:\n  - { token_env: OP, templates: [worker] }\n  - boss\n  - { token: empty, templates: }\n  - { token: typo, template: [x] }\n",
  );
  const api = await serve(project, { env: { OP: "op" } });
  const op = { bearer: "op" };
  const [mine, wider] = [await api.start("mine", {}, op), await api.start("wider", {}, { bearer: "boss" })];
  for (const id of [mine, wider]) await api.until(id, "success");
  expect(await api.ok("/v1/workflows", undefined, op)).toMatchObject({
    workflows: [{ name: "mine" }],
    diagnostics: [],
  });
  expect((await api.ok("/v1/workflows", undefined, { bearer: "empty" })).workflows).toEqual([]);
  expect((await api.ask("/v1/workflows", undefined, { bearer: "typo" })).status).toBe(401);
  expect((await api.ok("/v1/workflows")).diagnostics).toMatchObject([{ code: "unknown-key", excerpt: "" }]);
  for (const path of [RUNS, "/v1/harness/runs"])
    expect((await api.ok(path, undefined, op)).runs).toMatchObject([{ id: mine }]);

  flowFile(project, "wider", "templates: [worker]");
  await api.ok("/v1/workflows");
  const { paths } = await api.ok("/openapi.json");
  const open = ["/v1/workflows", RUNS, "/v1/harness/runs", "/openapi.json"];
  for (const [path, methods] of Object.entries(paths))
    for (const method of Object.keys(methods as object)) {
      const body =
        method === "get" ? undefined : path.endsWith("answer") ? { question: "q", answer: "a" } : {};
      const url =
        path.replace("runs/{id}", `runs/${wider}`).replace("{id}", "bare") +
        (/(log|prompt|\}\/diff)$/.test(path) ? "?step=a" : "");
      const statuses = [
        (await api.ask(url, body, { bearer: "" })).status,
        (await api.ask(url, body, op)).status,
      ];
      expect(statuses, path).toEqual([401, open.includes(path) ? 200 : 403]);
    }
});

test("a run is approved, followed, inspected and audited", async () => {
  const project = new Project();
  project.agent("b", `echo new > f; echo said >&2; ${reply()}`);
  project.template("own", [
    { id: "gate", kind: "approval", instructions: "Go on?" },
    shell("a", "sleep 0.3", { scope: ["f"], needs: ["gate"] }),
    agent("b", { scope: ["f"], needs: ["gate"] }),
  ]);
  const api = await serve(project);
  const id = await api.start("own");
  expect((await api.until(id, "waiting")).questions).toMatchObject([{ text: "Go on?" }]);
  expect((await api.ok(`${RUNS}/${id}/graph`)).nodes[1]).toMatchObject({ id: "a", why: "needs gate" });
  await api.ok(`${RUNS}/${id}/approve`, { note: "yes" });
  const events = [
    ...(await api.ok(`${RUNS}/${id}/events`, undefined, { headers: { "last-event-id": "1" } })).matchAll(
      /^data: (.*)$/gm,
    ),
  ];
  expect([JSON.parse(events[0][1]).seq, JSON.parse(events.at(-1)[1]).kind]).toEqual([2, "task.finished"]);
  const { attempts } = await api.ok(`${RUNS}/${id}/graph`);
  expect(attempts.at(-1)).toMatchObject({ step: "b", waited: { why: "its scope overlaps that of a" } });
  for (const [text, part] of Object.entries({ log: "said", prompt: "do b", diff: "+new" }))
    expect(await api.ok(`${RUNS}/${id}/${text}?step=b&attempt=1`)).toContain(part);
  expect(await api.ok(`/v1/audit?target=${attempts.at(-1).commit}`)).toMatchObject({
    task: id,
    step: "b",
    verified: true,
  });
  expect((await api.ok(`/v1/plans/diff?from=${id}&to=own`)).differs).toBe(false);
});

test("a run is cancelled and resumed, and past the bound none starts", async () => {
  const project = new Project();
  const [reached, go] = [project.flag("reached"), project.flag("go")];
  project.template("own", [shell("a", `${reached.set}; ${go.wait}`)]);
  const api = await serve(project, { args: ["--max-runs", "1"] });
  const keyed = { headers: { "idempotency-key": "k" } };
  const id = await api.start("own", {}, keyed);
  await reached.raised();
  expect([await api.start("own", {}, keyed), (await api.ask("/v1/workflows/own/run", {})).status]).toEqual([
    id,
    429,
  ]);
  expect((await api.ask("/v1/workflows/own/run", { input: { task: "other" } }, keyed)).status).toBe(409);
  expect((await api.ok(`${RUNS}/${id}/cancel`, "")).status).toBe("cancelled");
  go.raise();
  await api.ok(`${RUNS}/${id}/resume`, {});
  await api.until(id, "success");
});

test("a run that passes its deadline has the status timeout", async () => {
  const project = new Project();
  project.agent("w", "sleep 0.5");
  project.write(
    "config/workflows/w.yaml",
    "timeout_secs: 0.2\nsteps:\n- { id: w, type: agent, template: worker, prompt: p }\n- { id: x, type: agent, template: worker, prompt: p }",
  );
  const api = await serve(project);
  const { id } = await api.until(await api.start("w"), "timeout");
  expect((await api.ok(`${RUNS}?status=timeout`)).runs).toMatchObject([{ id }]);
});

test("interrupted runs resume at start, and repeat no finished step", async () => {
  const project = new Project();
  project.template("own", [
    agent("a"),
    shell("b", "test $HORDE_ATTEMPT = 2 || kill -9 $PPID", { needs: ["a"] }),
  ]);
  await project.horde("run", "own");
  const [{ id, status }] = await project.json(["list"]);
  await (await serve(project)).until(id, "success");
  expect([status, project.calls()]).toEqual(["interrupted", ["a"]]);
});

test("start runs one daemon in the background, and stop ends it", async () => {
  const project = new Project();
  const daemon = await project.json(["start"]);
  try {
    expect(await project.json(["start"])).toEqual({ ...daemon, started: false });
    expect((await project.horde("daemon")).stderr).toContain("running already");
    expect((await fetch(`${daemon.url}/harness?token=${daemon.token}`)).status).toBe(200);
    expect((await fetch(daemon.url)).status).toBe(401);
    expect((await project.horde("serve", "--port", new URL(daemon.url).port)).stderr).toContain(
      "choose another --port",
    );
  } finally {
    expect(await project.json(["stop"])).toEqual({ stopped: true });
  }
  await expect(fetch(daemon.url)).rejects.toThrow();
  expect(await project.json(["stop"])).toEqual({ stopped: false });
});

test("odd files take down nothing, and tell an outsider no line of any file", async () => {
  const project = new Project();
  const hooked = "triggers: { webhook: { token_env: HOOK } }";
  const file = flowFile(project, "w", hooked);
  project.write("config/server.yaml", "auth: { admin_tokens: a-secret }");
  project.write("config/workflows/odd.yaml", "name: { toString: 1 }");
  symlinkSync("loop.yaml", project.path("config/workflows/loop.yaml"));
  symlinkSync("..", project.path("config/workflows/up.yaml"));
  const api = await serve(project, { env: { HOOK: "hook" } });
  const call = () => api.ask("/v1/workflows/w/webhook", {}, { bearer: "hook" });
  project.write("config/workflows/copy.yaml", project.read(file));
  await api.until((await call()).json.run_id, "success");
  const listing = await api.ask("/v1/workflows");
  expect(listing.json.diagnostics[0]).toMatchObject({
    code: "duplicate-template",
    file: "config/workflows/copy.yaml",
  });
  expect(listing.text + api.output.stderr).not.toContain("a-secret");
  project.write(file, "steps: [a-secret");
  await api.ok("/v1/workflows");
  expect(await call()).toMatchObject({ status: 409, text: expect.not.stringContaining("a-secret") });
});

test("a run on Temporal that nobody here follows is listed as running", () => {
  const store = new Store(new Project().dataDir);
  const hash = store.blobs.put("{}");
  const task = { repo: "/r", template: "t", objective: "", base: "", plan_hash: hash, settings_hash: hash };
  const submission = { source: "t", inputs: {}, unlocked: false, baseWasGiven: false };
  store.create({ ...task, id: "local" }, submission);
  store.create(
    { ...task, id: "away" },
    { ...submission, temporal: { address: "", namespace: "", project: "" } },
  );
  expect(store.runs("/r").page({ limit: 2 }).runs).toMatchObject([
    { id: "away", status: "running" },
    { id: "local", status: "interrupted" },
  ]);
  store.close();
});
