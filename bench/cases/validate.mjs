import assert from "node:assert/strict";
import { join } from "node:path";
import { commandSteps, layered, peersFor } from "../graphs.mjs";
import { horde, node, peakMegabytes, race, scratch, template, timed } from "../measure.mjs";

const echo = (id) => ["echo", id];

function project(count) {
  const cwd = join(scratch, `layers-${count}`);
  template(cwd, "large", commandSteps(layered(count), echo));
  const run = () => timed(horde("validate", "large"), { cwd });
  assert.equal(JSON.parse(run().stdout).steps.length, count);
  return { cwd, time: () => run().ms, megabytes: peakMegabytes(["validate", "large"], cwd) };
}

export function* validate() {
  const [small, bare] = race(61, [
    () => timed(horde("validate", "nextjs")).ms,
    () => timed(node("-e", "0")).ms,
  ]);
  yield { name: "validate nextjs", ours: small, peer: "node -e 0", theirs: bare, bar: 2 };

  const [large, huge] = [project(10_000), project(100_000)];
  const { cwd } = large;
  const { analysis, task, make } = peersFor(cwd, layered(10_000), echo);
  const parser = node(join(import.meta.dirname, "../peers/parse-only.cjs"), ".horde/templates/large.toml");
  const [ours, wireit, floor, parsing] = race(15, [
    large.time,
    () => timed(analysis, { cwd }).ms,
    () => timed([...make, "-n"], { cwd }).ms,
    () => timed(parser, { cwd }).ms,
  ]);
  const name = "validate 10,000 steps";
  yield {
    name,
    ours,
    peer: "wireit's analysis",
    theirs: wireit,
    bar: 0.55,
    megabytes: large.megabytes,
    mostMegabytes: 200,
  };
  yield { name, ours, peer: "go-task --dry", theirs: timed([...task, "--dry"], { cwd }).ms, bar: 0.5 };
  yield { name, ours, peer: "make -n", theirs: floor };
  yield { name, ours, peer: "Node and the TOML parser alone", theirs: parsing };

  const [tenTimes, once] = race(5, [huge.time, large.time]);
  yield {
    name: "validate 100,000 steps",
    ours: tenTimes,
    peer: "10,000 steps",
    theirs: once,
    bar: 12,
    megabytes: huge.megabytes,
    mostMegabytes: 1000,
  };
}
