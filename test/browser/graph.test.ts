import { expect, test } from "vitest";
import { Project, simulated } from "../support/project";
import { open, textOf } from "./support";

test("the keyboard alone opens a task, walks its graph, approves and searches", async () => {
  const project = new Project();
  project.template("flow", [
    simulated("plan"),
    simulated("constructor", { needs: ["plan"] }),
    { id: "gate", kind: "approval", needs: ["constructor"] },
  ]);
  const { page, api, visit, status, region } = await open(project);
  const { run_id } = await api("/v1/workflows/flow/run", { input: { task: "the goal" } });
  async function tabTo(selector: string): Promise<void> {
    await page.locator(selector).first().waitFor();
    const focused = page.locator(selector).and(page.locator(":focus"));
    for (let presses = 0; presses < 40 && !(await focused.count()); presses++)
      await page.keyboard.press("Tab");
    expect(await focused.count(), selector).toBe(1);
  }
  await visit("runs");
  await tabTo("tbody a");
  await page.keyboard.press("Enter");
  await tabTo("button:text-is('Approve')");
  await page.keyboard.press("Enter");
  await textOf(status).toContain("success");

  await tabTo("svg .step");
  for (const [key, step] of Object.entries({
    Home: "plan",
    ArrowDown: "constructor",
    End: "gate",
    ArrowUp: "constructor",
  })) {
    await page.keyboard.press(key);
    await textOf(region("Step").locator("h2")).toBe(step);
  }
  await tabTo(".attempt");
  await page.keyboard.press("Home");
  await page.keyboard.press("Enter");
  await textOf(region("Step").locator("h2")).toBe("plan");

  await page.keyboard.type(`/${run_id}\n`);
  await textOf(region("Where this task came from")).toContain("the goal");
});

const SHAPES: Record<string, (index: number) => number[]> = {
  chain: (index) => [index - 1],
  mesh: (index) => [index - 25, index - 26, index - 49],
};

test.each(Object.keys(SHAPES))(
  "a %s of 1,000 steps can be searched and zoomed, and stays put as it refreshes",
  async (shape) => {
    const project = new Project();
    const steps = Array.from({ length: 999 }, (_, index) => {
      const needs = SHAPES[shape](index)
        .filter((other) => other >= 0)
        .map((other) => `s${other}`);
      return simulated(`s${index}`, { needs: needs.length > 0 ? needs : ["gate"] });
    });
    project.template("flow", [{ id: "gate", kind: "approval" }, ...steps]);
    const { page, watch, step, region, press } = await open(project);
    await watch("flow");
    await expect.poll(() => page.locator("svg .step").count()).toBe(1000);
    const places = await page
      .locator("svg .step")
      .evaluateAll((all) => all.map((each) => each.getAttribute("transform")));
    expect(new Set(places).size).toBe(1000);

    const finder = page.getByLabel("Find a step");
    await finder.click();
    await finder.fill("s987");
    await finder.press("Enter");
    await textOf(region("Step").locator("h2")).toBe("s987");
    const [frame, found] = [
      (await page.locator(".viewport").boundingBox())!,
      (await step("s987").boundingBox())!,
    ];
    expect(found.y).toBeGreaterThan(frame.y);
    expect(found.y + found.height).toBeLessThan(frame.y + frame.height);

    const element = (await step("s987").elementHandle())!;
    for (const _ of [1, 2]) await page.waitForResponse(/\/graph$/);
    expect(await element.boundingBox()).toEqual(found);
    await press("Zoom out");
    expect((await element.boundingBox())!.width).toBeLessThan(found.width);
  },
);
