import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { horde, node, race, repository, scratch, template, timed } from "../measure.mjs";

const TASKS = 10_000;

/** Copies the store's one task, with its journal and record, under new ids, hashes and digests. */
function multiply(dataDir) {
  const database = new Database(join(dataDir, "store/horde.db"));
  const copies = [
    "INSERT INTO tasks SELECT @number, @id, repo, template, objective, base, 'sha256:' || @hex, settings_hash, submission, status, created, sealed FROM tasks WHERE number = 1",
    "INSERT INTO events SELECT @number, seq, kind, step, attempt, data, at FROM events WHERE task = 1",
    "INSERT INTO plans VALUES ('sha256:' || @hex, @number)",
    "INSERT INTO records SELECT @number, json FROM records WHERE task = 1",
    "INSERT INTO diffs SELECT @number, substr(digest, 1, 8) || @hex FROM diffs WHERE task = 1",
  ].map((query) => database.prepare(query));
  database.transaction(() => {
    for (let number = 2; number <= TASKS; number++) {
      const values = { number, id: randomUUID(), hex: randomBytes(32).toString("hex") };
      for (const copy of copies) copy.run(values);
    }
  })();
  database.close();
}

/** The time that git reports for the calls that the command makes, plus a bare start of git for each. */
function gitTime(command, options) {
  const trace = join(scratch, "git-trace");
  rmSync(trace, { force: true });
  timed(command, { ...options, env: { ...options.env, GIT_TRACE_PERFORMANCE: trace } });
  const calls = [...readFileSync(trace, "utf8").matchAll(/performance: ([\d.]+) s: +git command/g)];
  return calls.reduce((ms, [, seconds]) => ms + seconds * 1000 + timed(["git", "version"]).ms, 0);
}

export function manyTasks(name) {
  const cwd = repository(name, [["README.md", "start\n"]]);
  const options = { cwd, env: { HORDE_DATA_DIR: join(scratch, `${name}-tasks`) } };
  template(
    cwd,
    "two",
    ["a", "b"].map((id) => ({
      id,
      kind: "command",
      scope: [id],
      command: ["sh", "-c", `echo ${id} > ${id}`],
    })),
  );
  const { branch } = JSON.parse(timed(horde("run", "two", "--objective", "Add two files"), options).stdout);
  timed(["git", "merge", "-q", "--squash", branch], options);
  timed(["git", "commit", "-qm", "A squash without trailers"], options);
  multiply(options.env.HORDE_DATA_DIR);
  assert.equal(JSON.parse(timed(horde("list"), options).stdout).length, TASKS);
  return { options, branch };
}

export function* history() {
  const { options, branch } = manyTasks("history");
  for (const [name, command, usesGit] of [
    ["list", horde("list")],
    ["audit of a step's commit", horde("audit", branch), true],
    ["audit of a squashed line", horde("audit", "a:1"), true],
  ]) {
    const [ours, bare, git] = race(21, [
      () => timed(command, options).ms,
      () => timed(node("-e", "0")).ms,
      () => (usesGit ? gitTime(command, options) : 0),
    ]);
    yield {
      name: `${name}, 10,000 tasks${usesGit ? `, less ${git.toFixed(0)} ms in git` : ""}`,
      ours: ours - git,
      peer: "node -e 0",
      theirs: bare,
      bar: 3,
    };
  }
}
