/** `npm run soak -- --plans N --kills N --seed N`: the simulation and the kills of the tests, at full size. */
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { Worker } from "node:worker_threads";
import { killAround } from "../faults/kills.js";

const DEFAULTS = { plans: 100_000, kills: 1000, seed: 1 };
const MOST_SHOWN = 20;
const lanes = availableParallelism();

function settings(): typeof DEFAULTS {
  const options = Object.fromEntries(
    Object.keys(DEFAULTS).map((name) => [name, { type: "string" as const }]),
  );
  const given = Object.entries(parseArgs({ options }).values).map(([name, value]) => {
    if (!/^\d+$/.test(String(value))) throw new Error(`--${name} takes a whole number`);
    return [name, Number(value)];
  });
  return { ...DEFAULTS, ...Object.fromEntries(given) };
}

async function simulateInLanes(first: number, count: number): Promise<string[]> {
  const edge = (lane: number): number => Math.floor((count * lane) / lanes);
  const shares = Array.from({ length: lanes }, async (_, lane) => {
    const workerData = { first: first + edge(lane), count: edge(lane + 1) - edge(lane) };
    return (
      await once(new Worker(new URL("plan-worker.mjs", import.meta.url), { workerData }), "message")
    )[0];
  });
  return (await Promise.all(shares)).flat();
}

const { plans, kills, seed } = settings();
const began = Date.now();
const broken = await simulateInLanes(seed, plans);
const killed = await killAround({ kills, seed, lanes });
const countOf = (sort: string): number => killed.violations.filter((each) => each.sort === sort).length;
const all = [...broken, ...killed.violations.map(({ what }) => what)];
for (const violation of all.slice(0, MOST_SHOWN)) console.error(violation);
console.log(`plans: ${plans}, with ${broken.length} violations
kills: ${killed.kills} in ${killed.tasks} tasks, at ${killed.covered} of ${killed.points} points and in resumes
lost: ${countOf("lost")}, repeated: ${countOf("repeated")}, other violations: ${countOf("other")}
seed ${seed}, ${Math.round((Date.now() - began) / 1000)} s on ${lanes} cores`);
process.exitCode = all.length > 0 ? 1 : 0;
