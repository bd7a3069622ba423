import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { begin, kill } from "../run/support.js";
import { Project, shell } from "../support/project.js";

const PAGE = 4096;
const COMMANDS = [
  ["gc", "--older-than", "0"],
  ["list"],
  ["run", "flow"],
  ...["resume", "cancel", "summary", "inspect", "events", "audit", "rerun"].map((name) => [name, "last"]),
];

/** A task that has ended with a large output, and has left logs and worktrees for `gc` to take. */
async function used() {
  const project = new Project();
  const steps = [shell("large", "seq 5000; echo x > a", { scope: ["a"] }), shell("shared", "false")];
  const summary = await project.run(steps, { code: 1 });
  return { project, summary, file: join(project.dataDir, "store/horde.db") };
}

/** Every name in the data folder, with its bytes. */
function contents({ dataDir }) {
  return readdirSync(dataDir, { recursive: true, encoding: "utf8" }).map((name) => {
    const path = join(dataDir, name);
    return `${name} ${statSync(path).isFile() ? createHash("sha1").update(readFileSync(path)).digest("hex") : ""}`;
  });
}

async function expectRefusals(project, message, commands = COMMANDS) {
  // SQLite rebuilds this index of its log whenever it reads one that a dead process has left.
  const lasting = () => contents(project).map((entry) => entry.replace(/(?<=-shm) .*/, ""));
  const before = lasting();
  for (const args of commands) {
    const { code, stderr } = await project.horde(...args);
    expect([args, code, stderr]).toEqual([args, 1, expect.stringMatching(message)]);
  }
  expect(lasting()).toEqual(before);
}

function onStore(file, query) {
  const database = new Database(file);
  try {
    const statement = database.prepare(query);
    return statement.reader ? statement.pluck().get() : statement.run();
  } finally {
    database.close();
  }
}

function spoilPageOf(file, table) {
  const page = onStore(file, `SELECT rootpage FROM sqlite_schema WHERE name = '${table}'`);
  writeFileSync(file, readFileSync(file).fill(0xa5, (page - 1) * PAGE, page * PAGE));
}

const removeBlob = (file, query) =>
  rmSync(join(file, "../blobs", onStore(file, query).slice("sha256:".length)));
const LARGE_OUTPUT = "SELECT max(data ->> 'result_blob') FROM events";

test.each([
  ["garbage", (file) => writeFileSync(file, "not a database\n".repeat(500))],
  ["cut in half", (file) => truncateSync(file, statSync(file).size / 2)],
  ["cut to nothing", (file) => truncateSync(file, 0)],
  ["gone but for its blobs", (file) => rmSync(file)],
  ["corrupt in a page that few commands read", (file) => spoilPageOf(file, "effects")],
  ["without a plan", (file) => removeBlob(file, "SELECT plan_hash FROM tasks")],
  ["without a step's output", (file) => removeBlob(file, LARGE_OUTPUT)],
])("a store that is %s stops every command, and loses nothing more", async (_, damage) => {
  const { project, file } = await used();
  damage(file);
  await expectRefusals(project, /store .* is damaged.*restore it from a backup/s);
});

test("a store too large to check each time is checked by gc, and by a resume for its own task", async () => {
  const { project, file } = await used();
  onStore(file, "INSERT INTO effects VALUES ('large', hex(zeroblob(1000000)), 0)");
  removeBlob(file, LARGE_OUTPUT);
  await expectRefusals(project, /is damaged: .* is missing/, [["gc"], ["resume", "last"]]);
  spoilPageOf(file, "events");
  await expectRefusals(project, /is damaged/, [["gc"], ["summary", "last"]]);
});

test("a store that is emptied keeps the log that its killed owner left", async () => {
  const project = new Project();
  const [there, go] = [project.flag("there"), project.flag("go")];
  const owner = begin(project, [shell("work", `${there.set}; ${go.wait}`)]);
  await there.raised();
  await kill(owner);
  go.raise();
  truncateSync(join(project.dataDir, "store/horde.db"), 0);
  await expectRefusals(project, /is damaged/, [["gc"]]);
});

test("a store of a newer format is refused, and its folder is left as it is", async () => {
  const { project, file } = await used();
  onStore(file, "PRAGMA user_version = 999");
  rmSync(join(project.dataDir, "tasks"), { recursive: true });
  await expectRefusals(project, /newer horde.*upgrade horde/s);
});

test("so is one whose writer was killed", async () => {
  const { project, file } = await used();
  const database = new Database(file).exec("PRAGMA user_version = 999");
  const left = ["", "-wal", "-shm"].map((suffix) => [file + suffix, readFileSync(file + suffix)] as const);
  database.close();
  for (const [path, bytes] of left) writeFileSync(path, bytes);
  await expectRefusals(project, /newer horde/, [["gc"], ["list"]]);
});
