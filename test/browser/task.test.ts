import { expect, test } from "vitest";
import { call } from "../coordination/calls";
import { complete, KEY, serve as serveModel } from "../native/endpoint";
import { Project, reply, shell, simulated } from "../support/project";
import { open, textOf } from "./support";

test("the graph and the log follow a task as it runs, with a nested template as a box", async () => {
  const project = new Project();
  const go = project.flag("go");
  project.template("checks", [shell("lint", `printf '\\033[31mfirst\\033[0m\\n'; ${go.wait}; echo second`)]);
  project.template("flow", [
    simulated("plan"),
    { id: "verify", template: "checks", needs: ["plan"] },
    simulated("ship", { needs: ["verify"] }),
  ]);
  const { page, watch, status, step, region } = await open(project);
  await watch("flow");
  await textOf(step("verify.lint")).toContain("running");
  await textOf(step("ship")).toContain("pending");

  const [box, inner] = [(await step("verify").boundingBox())!, (await step("verify.lint").boundingBox())!];
  expect(inner.y).toBeGreaterThan(box.y);
  expect(inner.y + inner.height).toBeLessThan(box.y + box.height);
  expect((await step("ship").boundingBox())!.y).toBeGreaterThan(box.y + box.height);

  await step("verify.lint").click();
  const log = region("Step").locator("pre").first();
  await textOf(log).toContain("first\n");
  go.raise();
  await textOf(status).toContain("success");
  await textOf(log).toContain("first\nsecond\n");
  expect(await log.textContent()).not.toContain("[31m");
  expect(await page.locator(":focus").getAttribute("aria-label")).toBe("verify.lint, succeeded");
});

test("each attempt has its prompt, diff and fallback, and its commit and plan can be searched", async () => {
  const project = new Project();
  project.agent("work", `test $HORDE_ATTEMPT = 2 || exit 1; echo hello > greeting; ${reply()}`);
  const work = { id: "work", scope: ["."], attempts: 2, instructions: "Greet for {{task}}" };
  project.template("flow", [work], { fallbacks: { worker: "reviewer" } });
  const { page, api, watch, status, region, press } = await open(project);
  const id = await watch("flow");
  await textOf(status).toContain("success");
  await textOf(region("Step")).toContain("from worker to reviewer");
  await textOf(page.locator(".totals")).toContain("Costnot reported");
  await press("Prompt");
  await textOf(region("Step")).toContain("Greet for the goal");
  await press("Diff");
  await textOf(region("Step").locator(".added")).toBe("+hello\n");
  await press("#1 ✕ failed");
  await textOf(region("Step")).toContain("This attempt committed no change.");
  await press("#2 ✓ succeeded");

  await region("Step").getByRole("link").click();
  await textOf(region("Where this commit came from")).toContain("✓ verified");
  const search = page.getByRole("searchbox", { name: "Search" });
  await search.fill((await api(`/v1/workflows/runs/${id}`)).plan_hash);
  await search.press("Enter");
  await textOf(region("Tasks that ran this plan")).toContain(id);
  await search.fill("0123456789abcdef");
  await search.press("Enter");
  await textOf(page.getByRole("alert")).toContain("Hint: ");
});

test("the timeline shows what ran side by side, and why a step waited", async () => {
  const project = new Project();
  project.settings({ concurrency: 2 });
  const go = project.flag("go");
  project.template(
    "flow",
    ["a", "b", "c"].map((id) => shell(id, go.wait, { scope: [id] })),
  );
  const { watch, status, region } = await open(project);
  await watch("flow");
  const attempts = region("Timeline").getByRole("button");
  await expect.poll(() => attempts.count()).toBe(2);
  go.raise();
  await textOf(status).toContain("success");
  await textOf(attempts.nth(2)).toMatch(/free slot \(\d/);
  const [a, b, c] = await Promise.all([0, 1, 2].map((n) => attempts.nth(n).locator(".work").boundingBox()));
  expect(b!.x).toBeLessThan(a!.x + a!.width);
  expect(c!.x).toBeGreaterThanOrEqual(Math.min(a!.x + a!.width, b!.x + b!.width) - 1);
  await attempts.nth(2).click();
  await textOf(region("Step")).toContain("free slot");
});

test("approving keeps a note that was typed while the page refreshed, and rejecting fails the task", async () => {
  const project = new Project();
  project.template("flow", [
    { id: "first", kind: "approval", instructions: "Go on?" },
    { id: "second", kind: "approval", needs: ["first"], instructions: "They said: ${first.result}" },
  ]);
  const { page, watch, status, step, region, press } = await open(project);
  await watch("flow");
  await page.getByLabel("Note").fill("looks");
  for (const _ of [1, 2]) await page.waitForResponse(/\/graph$/);
  await page.keyboard.type(" fine");
  await press("Approve");
  await textOf(region("second needs approval")).toContain("They said: looks fine");
  await press("Reject");
  await textOf(status).toContain("error");
  await textOf(step("second")).toContain("failed");
});

test("an answer reaches the agent that asked", async () => {
  const project = new Project();
  const ask = call("request_question", { question: "Which database?" });
  project.agent("work", `test $HORDE_ATTEMPT = 2 || ${ask}; ${reply()}`);
  project.template("flow", [{ id: "work" }]);
  const { page, watch, status, region, press } = await open(project);
  await watch("flow");
  await textOf(status).toContain("waiting");
  await textOf(region("work has a question")).toContain("Which database?");
  await page.getByLabel("Your answer").fill("SQLite, please");
  await press("Answer");
  await textOf(status).toContain("success");
  expect(project.prompt("work", 2)).toContain("SQLite, please");
});

test("a task is cancelled once that is confirmed", async () => {
  const project = new Project();
  project.template("flow", [shell("work", project.flag("never").wait)]);
  const { page, watch, status, step, press } = await open(project);
  await watch("flow");
  await textOf(step("work")).toContain("running");
  const posts: string[] = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url()));
  page.once("dialog", (dialog) => dialog.dismiss());
  await press("Cancel task");
  page.once("dialog", (dialog) => dialog.accept());
  await press("Cancel task");
  await textOf(status).toContain("cancelled");
  expect(posts).toHaveLength(1);
});

test("a failed task shows why, and resumes", async () => {
  const project = new Project();
  const fixed = project.flag("fixed");
  project.template("flow", [shell("work", `echo disk is full; ${fixed.test}`)]);
  const { watch, status, region, press } = await open(project);
  await watch("flow");
  await textOf(status).toContain("error");
  await textOf(region("Step")).toContain("disk is full");
  fixed.raise();
  await press("Resume");
  await textOf(status).toContain("success");
});

test("a page that cannot reach the server says so, and recovers", async () => {
  const project = new Project();
  project.template("flow", [{ id: "gate", kind: "approval" }]);
  const { page, watch, status } = await open(project);
  await watch("flow");
  await textOf(status).toContain("waiting");
  await page.context().setOffline(true);
  await textOf(page.getByRole("alert")).toContain("may be out of date");
  await page.context().setOffline(false);
  await expect.poll(() => page.getByRole("alert").count()).toBe(0);
});

test("tokens and cost are shown where an agent reports them", async () => {
  const project = new Project();
  const { base_url } = await serveModel("tuara", [{ ...complete, cost: 0.25 }], ["m"]);
  project.env.MODEL_KEY = KEY;
  project.settings({
    providers: { default: { kind: "tuara", base_url, model: "m", api_key_env: "MODEL_KEY" } },
  });
  project.template("flow", [{ id: "work" }]);
  const { page, watch, status, region } = await open(project);
  await watch("flow");
  await textOf(status).toContain("success");
  await textOf(region("Step")).toContain("Tokens110Cost$0.25");
  await textOf(page.locator(".totals")).toContain("Cost$0.25");
});
