import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { listening } from "../http.mjs";
import { horde, median, node, template, timed, write } from "../measure.mjs";
import { manyTasks } from "./history.mjs";

const [ROUNDS, REQUESTS, ITEMS, MOST_AT_ONCE] = [15, 200, 1000, 4];

async function microseconds(request) {
  const start = performance.now();
  for (let count = 0; count < REQUESTS; count++) await request();
  return ((performance.now() - start) * 1000) / REQUESTS;
}

/** Returns the most tasks that were seen running at once. */
async function flood({ ask }, options) {
  const send = (_, at) =>
    ask("/v1/harness/work-items", { source: "bench", external_id: at % (ITEMS / 2), title: "An item" });
  await Promise.all(Array.from({ length: ITEMS }, send));
  let most = 0;
  while ((await ask("/v1/harness/work-items?status=done&limit=1000")).work_items.length < ITEMS / 2) {
    most = Math.max(most, (await ask("/v1/workflows/runs?status=running")).runs.length);
    await sleep(100);
  }
  assert.equal((await ask("/v1/harness/work-items?limit=1000")).work_items.length, ITEMS / 2);
  assert.equal(
    JSON.parse(timed(horde("list"), options).stdout).filter(({ template }) => template === "item").length,
    ITEMS / 2,
  );
  return most;
}

/** For a finished task of each size, the median time from opening its page until its last step is painted. */
async function graphTimes({ url, token }, options, sizes) {
  const tasks = sizes.map((size) => {
    const needsOf = (at) =>
      at < 20 ? [] : [at - 20, at - (at % 20) - 1].filter((need, index, all) => all.indexOf(need) === index);
    const steps = Array.from({ length: size }, (_, at) => ({
      id: `s${at}`,
      kind: "simulated",
      needs: needsOf(at).map((need) => `s${need}`),
    }));
    template(options.cwd, "graph", steps);
    return JSON.parse(timed(horde("run", "graph"), options).stdout).task;
  });
  const browser = await chromium.launch({
    executablePath: timed(["sh", "-c", "command -v chromium"]).stdout.trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
    ],
  });
  const samples = sizes.map(() => []);
  for (let round = 0; round < 5; round++)
    for (const [at, task] of tasks.entries()) {
      const page = await browser.newPage();
      await page.goto(`${url}/?token=${token}#/runs/${task}`);
      await page.waitForFunction(
        (id) => document.querySelector(`svg [data-id="${id}"]`),
        `s${sizes[at] - 1}`,
      );
      samples[at].push(
        await page.evaluate(
          () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
        ),
      );
      await page.close();
    }
  await browser.close();
  return samples.map(median);
}

export async function* serve() {
  const { options } = manyTasks("serve");
  write(
    join(options.cwd, "config/workflows/item.yaml"),
    "steps: [{ id: a, type: tool, tool: run_command, args: { command: sleep 0.4 } }]\n",
  );
  write(
    join(options.cwd, "config/harnesses/item.yaml"),
    "workflow: item\nsource: { kind: bench, auto_run: true }\n",
  );
  const ours = await listening(horde("serve", "--port", "0"), options);
  const bare = await listening(node(join(import.meta.dirname, "../peers/empty-route.mjs")));
  const [{ id }] = JSON.parse(timed(horde("list"), options).stdout).slice(-1);
  const requests = [
    () => bare.ask("/"),
    () => ours.ask("/v1/workflows/runs"),
    () => ours.ask(`/v1/workflows/runs/${id}`),
  ];
  const samples = requests.map(() => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [at, request] of requests.entries()) samples[at].push(await microseconds(request));
  const [theirs, page, run] = samples.map(median);
  const against = { peer: "an empty Hono route", theirs, unit: "µs", bar: 5 };
  yield { name: "serve: a page of 50 runs, 10,000 tasks", ours: page, ...against };
  yield { name: "serve: one run, 10,000 tasks", ours: run, ...against };
  const [small, large] = await graphTimes(ours, options, [10, 1000]);
  yield {
    name: "serve: the page of a task with 1,000 steps",
    ours: large,
    peer: "10 steps",
    theirs: small,
    bar: 10,
  };
  yield {
    name: "serve: 1,000 work items at once, giving 500 items and 500 runs",
    ours: await flood(ours, options),
    peer: "--max-items",
    theirs: MOST_AT_ONCE,
    unit: "running",
    bar: 1,
  };
  await Promise.all([ours.stop(), bare.stop()]);
}
