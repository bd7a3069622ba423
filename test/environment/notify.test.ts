import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { notify } from "../../src/operations/notify.js";
import type { Summary } from "../../src/operations/summary.js";
import { DEFAULT_SETTINGS } from "../../src/settings/schema.js";
import { Project, shell } from "../support/project.js";

const OBJECTIVE = '007 "$(touch x)" ${a.result}';

function send(table, status = "succeeded", env = {}) {
  const summary = { task: "t1", template: "flow", objective: OBJECTIVE, status, outputs: { big: "x" } };
  const settings = { ...DEFAULT_SETTINGS, notify: table };
  return notify(settings, { PATH: process.env.PATH, ...env }, summary as unknown as Summary);
}

async function webhook(answer = (response) => response.end()) {
  const got: { path?: string; login?: string; body: Record<string, unknown> }[] = [];
  const server = createServer(async (request, response) => {
    got.push({
      path: request.url,
      login: request.headers.authorization,
      body: JSON.parse(await text(request)),
    });
    answer(response);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return { got, server, url: `http://127.0.0.1:${(server.address() as { port: number }).port}/secret-path` };
}

test("the command reads the message as JSON, and gets no stray variable", async () => {
  const project = new Project();
  const command = ["sh", "-c", 'cat > message; echo "$HORDE_EVENT,$HORDE_TASK_ID,$STRAY" > variables'];
  expect(await send({ command }, "failed", { HOME: project.root, STRAY: "x" })).toEqual([]);
  expect(JSON.parse(project.read("../message"))).toEqual({
    event: "task.finished",
    text: `horde task t1 (flow) failed: ${OBJECTIVE}`,
    task: "t1",
    template: "flow",
    objective: OBJECTIVE,
    status: "failed",
  });
  expect(project.lines("../variables")).toEqual(["task.finished,t1,"]);
});

test.each([
  [undefined, ["finished", "finished", "cancelled", "interrupted", "waiting", "waiting"]],
  [["task.blocked"], ["waiting", "waiting"]],
  [
    ["task.failed", "task.cancelled"],
    ["finished", "cancelled"],
  ],
  [[], []],
])("events = %j", async (events, expected) => {
  const { url, got } = await webhook();
  for (const status of ["succeeded", "failed", "cancelled", "interrupted", "waiting", "running"])
    expect(await send({ webhook: url, events }, status)).toEqual([]);
  expect(got.map(({ body }) => body.event)).toEqual(expected.map((name) => `task.${name}`));
});

test("a login in the address is sent as a header", async () => {
  const { url, got } = await webhook();
  expect(await send({ webhook_env: "HOOK" }, "failed", { HOOK: url.replace("//", "//me:p%40ss@") })).toEqual(
    [],
  );
  expect(got).toMatchObject([{ path: "/secret-path", login: `Basic ${btoa("me:p@ss")}` }]);
});

test.each([
  ["status 307; redirects are not followed", (response) => response.writeHead(307, { location: "/b" }).end()],
  ["status 500", (response) => response.writeHead(500).end("secret-path")],
  ["took more than 2 s", () => {}],
])("a webhook's fault is a warning without its address: %s", async (fault, answer) => {
  const { url, got } = await webhook(answer);
  const warnings = await send({ webhook_env: "HOOK", timeout_seconds: 2 }, "failed", { HOOK: url });
  expect(warnings).toEqual([expect.stringContaining(fault)]);
  expect(warnings[0]).not.toMatch(/secret-path|127/);
  expect(got).toHaveLength(1);
});

test("a webhook that is down is a warning", async () => {
  const { url, server } = await webhook();
  await once(server.close(), "close");
  expect(await send({ webhook: url })).toEqual([expect.stringContaining("ECONNREFUSED")]);
});

test.each([
  [{ command: ["no-such-program"] }, "was not found"],
  [{ command: ["sh", "-c", "echo no display >&2; exit 1"] }, "exited with code 1: no display"],
  [{ command: ["sleep", "100"], timeout_seconds: 0.2 }, "took more than 0.2 s"],
  [{ webhook_env: "UNSET" }, "$UNSET holds no http or https URL"],
  [{ events: ["task.finishd"] }, "task.finished"],
])("%j warns", async (table, warning) => {
  expect(await send(table)).toEqual([expect.stringContaining(warning)]);
});

test("a resume that is refused sends nothing", async () => {
  const project = new Project();
  project.settings({ notify: { command: ["sh", "-c", `echo sent >> ${project.root}/sent`] } });
  const { task, branch } = await project.run([shell("a", "false")], { code: 1 });
  project.git("switch", "--quiet", branch);
  expect((await project.horde("resume", task)).stderr).toContain("is checked out");
  expect(project.lines("../sent")).toEqual(["sent"]);
});
