import assert from "node:assert/strict";
import { join } from "node:path";
import { horde, journalKilobytes, node, race, scratch, timed, write } from "../measure.mjs";

const REVIEW = `steps:
  - { id: draft, prompt: Write it., output: note.md }
  - { id: review, inject: note.md, prompt: Judge it., check: { success_pattern: ^ok }, routes: [{ if: failure, goto: fix }] }
  - { id: fix, trigger: route, resume: draft, prompt: Mend it., routes: [{ if: success, goto: review }] }
`;
const EACH = `steps:
  - { id: list, type: tool, tool: read_file, args: { path: "{{ input.file }}" }, output_key: found }
  - id: each
    type: for_each
    over: found.items
    concurrency: 4
    steps:
      - { id: read, type: tool, tool: read_file, args: { path: "{{ found.folder }}/{{ item.name }}" }, output_key: text }
    collect: { count: "{{ results | length }}" }
`;
const SIZES = [10_000, 1000];

export function* yaml() {
  const cwd = join(scratch, "yaml");
  write(join(cwd, "review.yaml"), REVIEW);
  write(join(cwd, "each.yaml"), EACH);
  write(join(cwd, "texts/a"), "text");
  const commands = [node("-e", "0"), horde("validate", "review.yaml"), horde("validate", "each.yaml")];
  const [bare, hydra, agentOs] = race(
    21,
    commands.map((command) => () => timed(command, { cwd }).ms),
  );
  yield { name: "validate a Hydra file", ours: hydra, peer: "node -e 0", theirs: bare, bar: 3 };
  yield { name: "validate an agent-os file", ours: agentOs, peer: "node -e 0", theirs: bare, bar: 4.5 };

  const dataDirOf = (size) => join(scratch, `yaml-${size}`);
  const runs = SIZES.map((size) => {
    const items = Array.from({ length: size }, (_, index) => ({ index, name: "a" }));
    write(join(cwd, `${size}.json`), JSON.stringify({ folder: "texts", items }));
    return () => {
      const args = JSON.stringify({ file: `${size}.json` });
      const { ms, stdout } = timed(horde("run", "each.yaml", "--args", args), {
        cwd,
        env: { HORDE_DATA_DIR: dataDirOf(size) },
      });
      assert.equal(JSON.parse(stdout).outputs.count, String(size));
      return ms;
    };
  });
  const against = { peer: "1,000 items", bar: 12 };
  const [ours, theirs] = race(3, runs);
  yield { name: "agent-os for_each over 10,000 tool calls", ours, theirs, ...against };
  const [large, small] = SIZES.map((size) => journalKilobytes(dataDirOf(size)));
  yield { name: "its journal", ours: large, theirs: small, unit: "kB", ...against };
}
