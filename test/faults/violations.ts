/** What must hold of a Site once its task has ended, whatever happened on the way. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Site } from "./site.js";

export interface Violation {
  sort: "lost" | "repeated" | "other";
  what: string;
}

/** What a run without faults leaves on the branch, besides the files of its base. */
const FILES = { "README.md": "built", a: "a", all: "built\na\nb\nright", answer: "right", b: "b" };
const COMMITS = ["agent", "build", "gather", "write[0]", "write[1]"];

/** All of the user's repository that is not horde's own. */
export const usersSide = (site: Site) =>
  site.shell(`
    git for-each-ref | grep -Ev 'refs/(heads/)?horde/'; git stash list; git status --porcelain=v2 --branch
    cksum .git/HEAD .git/index .git/config README.md package.json local.env; git -C lib status --porcelain=v2 --branch`);

async function* branchViolations(site: Site, branch: string): AsyncGenerator<Violation> {
  const [steps, ...changed] = (
    await site.shell(`
      git log --format='%(trailers:key=Horde-Step,valueonly)' HEAD..${branch}
      for file in $(git diff --name-only HEAD ${branch}); do printf '\\0%s:' $file; git show ${branch}:$file; done`)
  ).split("\0");
  const landed = steps.split("\n");
  for (const step of COMMITS) {
    const count = landed.filter((each) => each === step).length;
    if (count !== 1) yield { sort: count === 0 ? "lost" : "repeated", what: `${step} has ${count} commits` };
  }
  const expected = Object.entries(FILES).map(([file, content]) => `${file}:${content}\n`);
  if (changed.join() !== expected.join())
    yield { sort: "lost", what: `the branch has other files: ${JSON.stringify(changed)}` };
}

function journalOf(site: Site) {
  const database = new Database(join(site.dataDir, "store/horde.db"), { readonly: true });
  const rows = database.prepare("SELECT kind, step, attempt, data FROM events ORDER BY seq").all();
  database.close();
  return rows.map(({ data, ...row }) => ({ ...row, ...JSON.parse(data) }));
}

/** Holds what the scripts themselves noted against what the journal had on disk. */
function* repeats(site: Site): Generator<Violation> {
  const runs = site.lines("home/runs");
  const repeated = (what): Violation => ({ sort: "repeated", what });
  for (const run of runs.filter((each, at) => runs.indexOf(each) < at)) yield repeated(`${run} ran twice`);
  const events = journalOf(site);
  const successes = events
    .flatMap((event) => event.attempts?.map(({ report, ...id }) => ({ ...id, ...report })) ?? event)
    .filter(({ step, state }) => step && state === "succeeded");
  for (const [step, attempt] of runs.map((run) => run.split(" ")))
    if (successes.some((success) => success.step === step && success.attempt < Number(attempt)))
      yield repeated(`${step} ran after it had succeeded`);
  const answers = events.filter(({ answer }) => answer).length;
  if (answers > 2) yield repeated(`the agent answered ${answers} times`);
  const failures = events.filter(({ state }) => state === "failed");
  if (failures.length !== 1)
    yield {
      sort: "other",
      what: `one attempt should fail: ${failures.map(({ error }) => error).join("; ")}`,
    };
}

/** Known by their home folder. Only Linux tells. */
function processesOf(site: Site): string[] {
  return (existsSync("/proc/self") ? readdirSync("/proc") : []).filter((pid) => {
    try {
      return /^\d/.test(pid) && readFileSync(`/proc/${pid}/environ`, "latin1").includes(site.env.HOME);
    } catch {
      return false;
    }
  });
}

/** `last` is how the last owner ended, and `before` the user's side before the first. */
export async function violationsAfter(site: Site, last, before: string): Promise<Violation[]> {
  const other = (what): Violation => ({ sort: "other", what });
  const found = processesOf(site).map((pid) => other(`the process ${pid} is left`));
  if (last.code !== 0)
    return [...found, { sort: "lost", what: `the task did not succeed: ${last.stderr.slice(-1500)}` }];
  const { branch, left_out } = JSON.parse(last.stdout);
  if (left_out.length > 0) found.push(other(`the summary names ${left_out} as left out`));
  for await (const violation of branchViolations(site, branch)) found.push(violation);
  found.push(...repeats(site));
  if ((await usersSide(site)) !== before) found.push(other("the user's repository has changed"));
  const damage = await site.shell("git fsck --no-dangling 2>&1 || echo failed");
  return damage ? [...found, other(`git fsck: ${damage}`)] : found;
}
