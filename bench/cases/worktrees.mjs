import assert from "node:assert/strict";
import { join } from "node:path";
import { horde, node, race, repository, scratch, template, timed } from "../measure.mjs";

const STEPS = 16;

export function* worktrees() {
  const files = Array.from({ length: 10_000 }, (_, i) => [
    `pkg${i % 100}/part${i % 7}/file${i}.ts`,
    `export const value${i} = ${i};\n`.repeat(20),
  ]);
  const cwd = repository("wide", files);
  const git = (...args) => timed(["git", ...args], { cwd }).stdout.trim();
  const base = git("rev-parse", "HEAD");
  const scripts = Array.from({ length: STEPS }, (_, i) => `echo changed > pkg${i}/new.txt`);
  template(
    cwd,
    "scoped",
    scripts.map((script, i) => ({
      id: `s${i}`,
      kind: "command",
      scope: [`pkg${i}`],
      command: ["sh", "-c", script],
    })),
  );
  const assertAllLanded = (head) =>
    assert.equal(git("diff", "--name-only", base, head).split("\n").length, STEPS);

  let pools = 0;
  const withPool = () => {
    const { ms, stdout } = timed(horde("run", "scoped", "--concurrency", "4"), {
      cwd,
      env: { HORDE_DATA_DIR: join(scratch, `pool${pools}`) },
    });
    assertAllLanded(JSON.parse(stdout).branch);
    return ms;
  };
  const withNewPool = () => {
    pools++;
    return withPool();
  };
  const byHand = () => {
    const { ms } = timed(
      node(join(import.meta.dirname, "../peers/worktree-per-step.mjs"), join(scratch, "by-hand"), ...scripts),
      { cwd },
    );
    assertAllLanded("HEAD");
    git("reset", "-q", "--hard", base);
    return ms;
  };
  const [cold, warm, theirs] = race(5, [withNewPool, withPool, byHand]);
  const peer = "a worktree per step";
  yield { name: "16 scoped steps, 10,000 files, cold pool", ours: cold, peer, theirs, bar: 0.3 };
  yield { name: "the same, warm pool", ours: warm, peer, theirs, bar: 0.18 };
}
