import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Locator } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { serve } from "../server/support";
import type { Project } from "../support/project";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium(): string {
  const found = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH!.split(delimiter).map((folder) => join(folder, name)))
    .find((file) => existsSync(file));
  if (!found) throw new Error("no chromium on PATH; install it, for example with `apt-get install chromium`");
  return found;
}

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });
});
afterAll(() => browser?.close());

/** Waits until the element's text fits. */
export const textOf = (locator: Locator) =>
  expect.poll(async () => (await locator.allTextContents()).join("\n"));

/** The project's server, and a tab. Any test fails on a script error, a breach of the CSP or an outside request. */
export async function open(project: Project, options: BrowserContextOptions = {}) {
  const { url, token, ok, start } = await serve(project);
  const { origin } = new URL(url);
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(20_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  const visit = (route: string) => page.goto(`${origin}/?token=${token}#/${route}`);

  return {
    page,
    origin,
    token,
    api: ok,
    visit,
    /** Starts a task and opens its page. */
    async watch(template: string, task = "the goal"): Promise<string> {
      const id = await start(template, { task });
      await visit(`runs/${id}`);
      return id;
    },
    status: page.locator("h1 + [role=status]"),
    step: (id: string) => page.locator(`svg [data-id="${id}"]`),
    region: (name: string) => page.getByRole("region", { name, exact: true }),
    press: (name: string) => page.getByRole("button", { name, exact: true }).click(),
  };
}
