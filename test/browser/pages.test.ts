import { expect, test } from "vitest";
import { stringify } from "yaml";
import { Project, shell, simulated } from "../support/project";
import { open, textOf } from "./support";

const HOSTILE = `<img src=x onerror=alert(1)><script>alert(2)</script>`;

test("the link's token leaves the address, and without a good one the page asks for it", async () => {
  const { page, origin, token, visit, press } = await open(new Project());
  await visit("runs");
  await textOf(page.locator("main")).toContain("No tasks yet");
  expect(page.url()).not.toContain(token);
  await press("Sign out");
  await page.goto(`${origin}/harness`);
  await page.getByLabel("Token").fill("wrong");
  await press("Sign in");
  await textOf(page.getByRole("alert")).toContain("did not accept");
  await page.getByLabel("Token").fill(token);
  await press("Sign in");
  await textOf(page.locator("main")).toContain("No tasks yet");
});

test("a template starts a task, which the list and its cards count; a broken one shows its diagnostic", async () => {
  const project = new Project();
  project.template("flow", [simulated("build")]);
  project.template("broken", [simulated("build"), simulated("ship", { needs: ["biuld"] })]);
  const { page, visit, status, region } = await open(project);
  await visit("templates");
  await textOf(region("broken")).toMatch(
    /invalid.*unknown-step.*broken\.toml:\d+:\d+.*did you mean "build"/s,
  );
  expect(await region("broken").getByText("Start a task").count()).toBe(0);
  await region("flow").getByText("Start a task").click();
  await region("flow").getByLabel("Objective").fill("Ship the export");
  await region("flow").getByRole("button", { name: "Start" }).click();
  await textOf(status).toContain("success");

  await page.getByRole("link", { name: "Tasks" }).click();
  await textOf(page.locator("tbody tr")).toMatch(/success.*Ship the export.*flow/);
  await textOf(region("Summary")).toContain("100%1 succeeded, 0 failed");
  await page.getByLabel("Status").selectOption("error");
  await textOf(page.locator("main")).toContain("No task matches");
});

test("two plans stand side by side, with what differs", async () => {
  const project = new Project();
  project.template("old", [shell("build", "make"), simulated("lint")]);
  project.template("new", [shell("build", "make all"), simulated("ship", { needs: ["build"] })]);
  const { page, visit, region, press } = await open(project);
  await visit("compare");
  await page.getByRole("textbox", { name: "Before" }).fill("old");
  await page.getByRole("textbox", { name: "After" }).fill("new");
  await press("Compare");
  await textOf(region("Before: old").locator(".state")).toMatch(/changed\n. removed/);
  await textOf(region("After: new").locator(".state")).toMatch(/changed\n. added/);
  await textOf(region("Differences").locator("tr", { hasText: "build: command" })).toContain("make all");
});

test("a work item is added, claimed and run, and its harness is switched off", async () => {
  const project = new Project();
  project.template("flow", [simulated("build")]);
  project.write(
    "config/harnesses/fixer.yaml",
    "id: fixer\ntitle: Fixer\nworkflow: flow\nsource: {kind: manual, auto_run: false}\n",
  );
  const { page, visit, status, region, press } = await open(project);
  await visit("queue");
  await page.getByText("Add a work item").click();
  await page.getByLabel("External id").fill("T-1");
  await page.getByLabel("Title").fill("Mend the export");
  await press("Add");
  const item = region("Work items").locator("tbody tr");
  await textOf(item).toMatch(/new.*Mend the export/);
  await press("Claim");
  await textOf(item).toContain("claimed");
  await press("Run");
  await textOf(item).toContain("✓ done");
  await press("Disable");
  await textOf(region("Harnesses")).toContain("disabled");
  await page.getByRole("link", { name: "Open task" }).click();
  await textOf(status).toContain("success");
});

test("markup in an objective, a log, a work item or a search stays text", async () => {
  const project = new Project();
  project.template("flow", [shell("work", `echo '${HOSTILE}'`)]);
  const { page, api, watch, visit, region } = await open(project);
  const showsAsText = async (where) => {
    await textOf(where).toContain(HOSTILE);
    expect(await page.locator("main img, main script").count()).toBe(0);
  };
  await watch("flow", HOSTILE);
  await showsAsText(page.locator("h1"));
  await showsAsText(region("Step").locator("pre"));
  await visit("runs");
  await showsAsText(page.locator("tbody"));
  await api("/v1/harness/work-items", { source: "mail", external_id: "1", title: HOSTILE, body: HOSTILE });
  await visit("queue");
  await showsAsText(region("Work items").locator("pre"));
  await visit(`search?${new URLSearchParams({ q: HOSTILE })}`);
  await showsAsText(page.locator("h1"));
});

test("every page fits a phone, and the theme follows the system", async () => {
  const project = new Project();
  project.template("flow", [simulated("build"), { id: "gate", kind: "approval" }]);
  const { page, watch, visit } = await open(project, { viewport: { width: 360, height: 740 } });
  const id = await watch("flow", "unbroken".repeat(30));
  const pages = {
    [`runs/${id}`]: ".question",
    runs: "td",
    templates: "dl",
    queue: "h2",
    [`compare?from=${id}&to=flow`]: "svg",
  };
  for (const [route, content] of Object.entries(pages)) {
    await visit(route);
    await page.locator(content).first().waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth), route).toBe(360);
  }
  const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  expect(await red()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await red()).toBeLessThan(50);
});

test("a scoped token runs its own workflow, sees its artifacts, and is told what is closed to it", async () => {
  const project = new Project();
  project.agent("edit", "echo more >> README.md; echo edited");
  project.write(
    "config/server.yaml",
    stringify({ auth: { admin_tokens: [{ token: "scoped-test-token", templates: ["worker"] }] } }),
  );
  project.write(
    "config/workflows/mend.yaml",
    stringify({
      name: "mend",
      templates: ["worker"],
      harness: { workspace: { kind: "git_worktree", repo: "." } },
      steps: [{ id: "edit", type: "agent", template: "worker", prompt: "Mend {{ input.what }}" }],
    }),
  );
  const { page, origin, status, region, press } = await open(project);
  await page.goto(`${origin}/?token=scoped-test-token#/templates`);
  await textOf(page.locator("main h2")).toBe("mend");
  await page.getByText("Start a task").click();
  await page.getByLabel("Input as JSON").fill("{");
  await press("Start");
  await textOf(page.getByRole("alert")).toContain("not JSON");
  await page.getByLabel("Input as JSON").fill('{"what": "the export"}');
  await press("Start");
  await textOf(status).toContain("success");
  expect(project.prompt("edit")).toContain("Mend the export");
  await textOf(region("Artifacts").locator(".added")).toContain("+more");

  await page.getByRole("link", { name: "Queue" }).click();
  await textOf(page.getByRole("alert")).toContain("Hint: ");
  expect(await region("Work items").count()).toBe(0);
  await page.getByRole("link", { name: "Tasks" }).click();
  await textOf(page.locator("tbody")).toContain("mend");
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a work item is escalated, then closed by hand", async () => {
  const { api, visit, region, press } = await open(new Project());
  await api("/v1/harness/work-items", { source: "mail", external_id: "1", title: "Nobody takes this" });
  const item = region("Work items").locator("tbody tr");
  await visit("queue");
  await press("Escalate");
  await textOf(item).toContain("! escalated");
  await press("Mark done");
  await textOf(item).toContain("✓ done");
});

test("a long queue comes in pages", async () => {
  const { page, api, visit, region } = await open(new Project());
  for (let n = 1; n <= 52; n++)
    await api("/v1/harness/work-items", { source: "mail", external_id: `${n}`, title: `Item ${n}` });
  const count = () => region("Work items").locator("tbody tr").count();
  await visit("queue");
  await expect.poll(count).toBe(50);
  await page.getByRole("link", { name: "Older" }).click();
  await expect.poll(count).toBe(2);
  await page.getByRole("link", { name: "Newest" }).click();
  await expect.poll(count).toBe(50);
});
