import assert from "node:assert/strict";
import { join } from "node:path";
import { horde, journalKilobytes, race, repository, scratch, template, timed } from "../measure.mjs";

const SIZES = [10_000, 1000];

export function* items() {
  const cwd = repository("items", [["README.md", "start\n"]]);
  const dataDirOf = (size) => join(scratch, `items-${size}`);
  const runs = SIZES.map((size) => {
    const over = Array.from({ length: size }, (_, index) => `item-${index}`);
    template(cwd, `each-${size}`, [
      { id: "each", kind: "simulated", instructions: "{{item}}", "for_each.over": over },
    ]);
    return () => {
      const { ms, stdout } = timed(horde("run", `each-${size}`), {
        cwd,
        env: { HORDE_DATA_DIR: dataDirOf(size) },
      });
      assert.equal(JSON.parse(stdout).steps.length, size + 1);
      return ms;
    };
  });
  const against = { peer: "1,000 items", bar: 12 };
  const [ours, theirs] = race(5, runs);
  yield { name: "for_each over 10,000 simulated items", ours, theirs, ...against };
  const [large, small] = SIZES.map((size) => journalKilobytes(dataDirOf(size)));
  yield { name: "its journal", ours: large, theirs: small, unit: "kB", ...against };
}
