import assert from "node:assert/strict";
import { join } from "node:path";
import { horde, node, peakMegabytes, race, scratch, template, timed, write } from "../measure.mjs";

const WIDTH = 100;

/** Layers of 100 steps, each needing two of the layer before. */
function layered(count) {
  return Array.from({ length: count }, (_, i) => {
    const above = i - (i % WIDTH) - WIDTH;
    return {
      id: `s${i}`,
      needs: above < 0 ? [] : [`s${above + (i % WIDTH)}`, `s${above + ((i + 7) % WIDTH)}`],
    };
  });
}

function writeWireitProject(folder, steps) {
  const wireit = Object.fromEntries(
    steps.map(({ id, needs }) => [id, { command: `echo ${id}`, dependencies: needs }]),
  );
  wireit.all = { dependencies: steps.slice(-WIDTH).map(({ id }) => id) };
  const scripts = Object.fromEntries(Object.keys(wireit).map((name) => [name, "wireit"]));
  write(join(folder, "package.json"), JSON.stringify({ scripts, wireit }, null, 2));
}

export function* validate() {
  const [small, bare] = race(41, [
    () => timed(horde("validate", "nextjs")).ms,
    () => timed(node("-e", "0")).ms,
  ]);
  yield { name: "validate nextjs", ours: small, peer: "node -e 0", theirs: bare, bar: 2.5 };

  const cwd = join(scratch, "large");
  const steps = layered(10_000);
  template(
    cwd,
    "large",
    steps.map((step) => ({ ...step, kind: "command", command: ["echo", step.id] })),
  );
  writeWireitProject(cwd, steps);
  assert.equal(JSON.parse(timed(horde("validate", "large"), { cwd }).stdout).steps.length, steps.length);
  const analysis = node(join(import.meta.dirname, "../peers/wireit-analysis.mjs"));
  const [large, wireit] = race(9, [
    () => timed(horde("validate", "large"), { cwd }).ms,
    () => timed(analysis, { cwd }).ms,
  ]);
  const megabytes = peakMegabytes(["validate", "large"], cwd);
  yield {
    name: "validate 10,000 steps",
    ours: large,
    peer: "wireit's analysis",
    theirs: wireit,
    bar: 0.75,
    megabytes,
    mostMegabytes: 200,
  };
}
