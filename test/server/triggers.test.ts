import { expect, test } from "vitest";
import { nextTick } from "../../src/formats/triggers.js";
import { agent } from "../run/support.js";
import { eventually, Project } from "../support/project.js";
import { flowFile, idle, serve } from "./support.js";

test("a schedule has six fields, in UTC", () => {
  expect(nextTick("30 0 9 * * MON", Date.parse("2027-01-02T10:00:00Z"))).toBe(
    Date.parse("2027-01-04T09:00:30Z"),
  );
});

test.each(["0 9 * * *", "0 0 25 * * *"])("validate refuses the schedule %s", async (schedule) => {
  const project = new Project();
  project.template("own", [agent("a")], { triggers: { cron: [{ schedule }] } });
  expect((await project.json(["validate", "own"], 2)).diagnostics).toMatchObject([
    { message: expect.stringContaining("six fields") },
  ]);
});

test("a tick fires once with two servers", async () => {
  const project = new Project();
  const cron = [{ schedule: "*/2 * * * * *", input: { task: "tick" } }];
  project.template("own", [agent("a", { instructions: "{{task}}" })], { triggers: { cron } });
  const servers = await Promise.all([serve(project), serve(project, { env: { TZ: "Asia/Kolkata" } })]);
  await eventually(() => project.calls().length >= 3);
  for (const { child } of servers) child.kill();
  for (const { ended } of servers) expect(await ended).toMatchObject({ code: 0, stderr: "" });
  const tasks = await idle(project);
  expect(new Set(tasks.map(({ created }) => Math.floor(created / 2))).size).toBe(tasks.length);
  expect([tasks[0].objective, project.calls().length]).toEqual(["tick", tasks.length]);
});

test("a webhook's token opens that webhook alone, and one without a token takes the server's", async () => {
  const project = new Project();
  project.template("own", [agent("a", { instructions: "{{task}}" })], {
    triggers: { webhook: { token_env: "HOOK" } },
  });
  flowFile(project, "open", "triggers: { webhook: }");
  flowFile(project, "unset", "triggers: { webhook: { token_env: ABSENT } }");
  const api = await serve(project, { env: { HOOK: "hook" } });
  for (const path of ["own/run", "open/webhook", "unset/webhook", "none/webhook"])
    for (const bearer of ["hook", ""])
      expect((await api.ask(`/v1/workflows/${path}`, {}, { bearer })).status).toBe(401);
  const own = await api.ok(
    "/v1/workflows/own/webhook",
    { task: "fix it", sender: { id: 1 } },
    { bearer: "hook" },
  );
  const open = await api.ok("/v1/workflows/open/webhook", { title: "t", env: "prod" });
  expect((await api.until(own.run_id, "success")).objective).toBe("fix it");
  expect((await api.until(open.run_id, "success")).input).toEqual({ title: "t", env: "prod" });
  expect(api.output.stderr).toContain("ABSENT is not set");
});
