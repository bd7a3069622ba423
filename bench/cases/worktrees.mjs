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
  const byHand = (style) => () => {
    const { ms } = timed(
      node(
        join(import.meta.dirname, "../peers/worktree-per-step.mjs"),
        style,
        join(scratch, "by-hand"),
        ...scripts,
      ),
      { cwd },
    );
    assertAllLanded("HEAD");
    git("reset", "-q", "--hard", base);
    return ms;
  };
  const [cold, warm, plain, tuned] = race(5, [withNewPool, withPool, byHand("plain"), byHand("tuned")]);
  for (const [pool, ours, bar] of [
    ["cold", cold, 0.3],
    ["warm", warm, 0.18],
  ]) {
    const name = `16 scoped steps on 10,000 files, ${pool} pool`;
    yield { name, ours, peer: "a worktree per step", theirs: plain, bar };
    yield { name, ours, peer: "that script, tuned", theirs: tuned, bar: 0.5 };
  }
}
