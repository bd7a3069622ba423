import assert from "node:assert/strict";
import { program } from "../../scripts/programs.mjs";
import { horde, repository, template, timed } from "../measure.mjs";
import { temporalServer, workers } from "../temporal-server.mjs";

const STEPS = 48;

/** The largest history and payload among the task's executions. */
function extremes(address, task) {
  const ask = (...args) =>
    JSON.parse(timed([program("temporal"), "workflow", ...args, "--address", address, "-o", "json"]).stdout);
  const runs = ask("list", "--query", `WorkflowId = "horde-${task}-1"`).map(({ execution }) =>
    ask("show", "-w", execution.workflowId, "-r", execution.runId, "--no-json-shorthand-payloads"),
  );
  const payloads = [...JSON.stringify(runs).matchAll(/"data":"([^"]*)"/g)];
  return {
    runs: runs.length,
    events: Math.max(...runs.map(({ events }) => events.length)),
    bytes: payloads.reduce((most, [, data]) => Math.max(most, atob(data).length), 0),
  };
}

export async function* temporal() {
  const { address, stop } = await temporalServer();
  const cwd = repository("fleet", [["README.md", "start\n"]]);
  const origin = `${cwd}.git`;
  timed(["git", "clone", "-q", "--bare", cwd, origin]);
  timed(["git", "remote", "add", "origin", origin], { cwd });
  const run = async (name, count, slots) => {
    const stopWorkers = await workers(address, origin, count, slots);
    const { ms, stdout } = timed(
      horde("run", name, "--temporal", address, "--concurrency", String(Math.max(4, count * slots))),
      { cwd },
    );
    await stopWorkers();
    return { ms, ...JSON.parse(stdout) };
  };

  const writer = (_, i) => ({
    id: `s${i}`,
    kind: "command",
    scope: [`f${i}`],
    command: ["sh", "-c", `sleep 2; echo > f${i}`],
  });
  template(cwd, "spread", Array.from({ length: STEPS }, writer));
  const [four, one] = [await run("spread", 4, 1), await run("spread", 1, 1)];
  for (const { base, branch } of [four, one])
    assert.equal(Number(timed(["git", "rev-list", "--count", `${base}..${branch}`], { cwd }).stdout), STEPS);
  yield {
    name: "48 scoped steps of 2 s on four one-slot workers",
    ours: four.ms,
    peer: "one worker",
    theirs: one.ms,
    bar: 0.3125,
  };

  template(
    cwd,
    "many",
    Array.from({ length: 10_000 }, (_, i) => ({
      id: `s${i}`,
      kind: "simulated",
      instructions: `step ${i}`,
      needs: i < 100 ? [] : [`s${i - 100}`],
    })),
  );
  const many = await run("many", 2, 32);
  const { runs, events, bytes } = extremes(address, many.task);
  const name = `10,000 simulated steps on two workers, in ${(many.ms / 1000).toFixed(0)} s: the longest of ${runs} histories`;
  yield { name, ours: events, peer: "Temporal's limit", theirs: 51_200, bar: 0.2, unit: "events" };
  yield {
    name: "its largest payload",
    ours: bytes,
    peer: "Temporal's limit",
    theirs: 2 ** 21,
    bar: 0.125,
    unit: "bytes",
  };
  await stop();
}
