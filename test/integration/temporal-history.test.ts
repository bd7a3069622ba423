import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { beforeAll, expect, test } from "vitest";
import { converterFor } from "../../src/engine/temporal/codec.js";
import { shell, simulated, stepOf } from "../support/project.js";
import { Fleet, serverForFile } from "./fleet.js";
import { recordEventfulTask, saveAsFixture } from "./recording.js";

const server = serverForFile({ "limit.historyCount.suggestContinueAsNew": 100 });
const WORKFLOW = join(import.meta.dirname, "../../dist/temporal/workflow.js");
const FIXTURES = join(import.meta.dirname, "../../fixtures/histories");

let code: string;
beforeAll(async () => {
  const logger = new DefaultLogger("ERROR");
  Runtime.install({ logger, telemetryOptions: { logging: { filter: { core: "ERROR", other: "ERROR" } } } });
  ({ code } = await bundleWorkflowCode({ workflowsPath: WORKFLOW, logger }));
}, 60_000);

/** Returns the errors. */
async function replay({ histories, blobs }, workflow = code) {
  const post = { seal: async () => "unused", unseal: async (hash) => Buffer.from(blobs[hash]) };
  const options = { workflowBundle: { code: workflow }, dataConverter: converterFor(() => post) };
  const errors = [];
  for await (const { error } of Worker.runReplayHistories(options, histories))
    if (error) errors.push(error.message);
  return errors;
}

/** Every payload in them, as text. */
const payloadsOf = (histories) =>
  [...JSON.stringify(histories).matchAll(/"data":"([^"]*)"/g)].map(([, data]) => atob(data));

test("a history holds no prompt, output or secret, and replays", async () => {
  const recording = await recordEventfulTask(server);
  const payloads = payloadsOf(recording.histories);
  expect(payloads.length).toBeGreaterThan(50);
  expect(JSON.stringify(recording.histories) + payloads.join()).not.toMatch(/PRIVATE|hunter2/);
  expect(Math.max(...payloads.map(({ length }) => length))).toBeLessThan(1000);
  expect(Object.values(recording.blobs).join()).toMatch(/PRIVATE-output/);
  expect(Object.values(recording.blobs).join()).not.toMatch(/hunter2/);
  expect(await replay(recording)).toEqual([]);
  if (process.env.SAVE_HISTORY) saveAsFixture(recording, join(FIXTURES, `${process.env.SAVE_HISTORY}.json`));
}, 120_000);

const saved = (name) => JSON.parse(readFileSync(join(FIXTURES, name), "utf8"));

test.for(readdirSync(FIXTURES))("the saved history %s replays with today's workflow", async (name) => {
  expect(await replay(saved(name))).toEqual([]);
});

test("a workflow that decides otherwise does not replay a saved history", async () => {
  const otherwise = code.replace("? 0 : this.start.slots", "? 0 : 1");
  expect(otherwise).not.toBe(code);
  expect((await replay(saved(readdirSync(FIXTURES)[0]), otherwise)).join()).toMatch(/nondeterminism/i);
});

test("the workflow uses no global that its sandbox lacks", () => {
  expect(readFileSync(WORKFLOW, "utf8")).not.toMatch(
    /\b(Buffer|structuredClone|performance|process(?=\.\w))\b/,
  );
});

test("a long task goes on in new histories, with each step run once and one of them through all", async () => {
  const fleet = new Fleet(server);
  const done = fleet.flag("done");
  await fleet.workers(2, { args: ["--concurrency", "3"] });
  const items = Array.from({ length: 40 }, (_, at) => `f${at}`);
  const summary = await fleet.runThere(
    [
      shell("long", `echo long >> ${fleet.root}/ran; ${done.wait}; echo $HORDE_SLOT`, { scope: ["long"] }),
      shell("each", `echo {{item}} >> ${fleet.root}/ran; echo $HORDE_SLOT > {{item}}`, {
        scope: ["{{item}}"],
        for_each: { over: items, as: "item" },
      }),
      // The longest chain starts first.
      simulated("then", { needs: ["long"] }),
      simulated("last", { needs: ["then"] }),
      shell("done", `${done.set}; cat f*`, { needs: ["each"] }),
    ],
    { args: ["--concurrency", "5"] },
  );
  expect(fleet.lines("../ran").sort()).toEqual([...items, "long"].sort());
  expect(fleet.git("rev-list", "--count", `${summary.base}..${summary.branch}`)).toBe("40");
  expect(stepOf(summary, "done").result.split("\n")).not.toContain(stepOf(summary, "long").result);
  expect((await server.histories(summary.task)).length).toBeGreaterThan(2);
}, 120_000);
