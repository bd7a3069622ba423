// What one would script by hand: for each step add a worktree, work, commit, merge and remove it, four at a time.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

const [folder, ...scripts] = process.argv.slice(2);
const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd });

// Git cannot add two worktrees, or merge twice, at once.
let queue = Promise.resolve();
function alone(...args) {
  queue = queue.then(() => run(".", "git", ...args));
  return queue;
}

async function worker() {
  while (scripts.length > 0) {
    const script = scripts.pop();
    const worktree = join(folder, `step-${scripts.length}`);
    await alone("worktree", "add", "-q", "--no-checkout", "--detach", worktree, "HEAD");
    await run(worktree, "git", "reset", "-q", "--hard");
    await run(worktree, "sh", "-c", `${script} && git add -A && git commit -qm step`);
    await alone("merge", "-q", "--no-edit", (await run(worktree, "git", "rev-parse", "HEAD")).stdout.trim());
    await run(".", "rm", "-rf", worktree);
    await alone("worktree", "prune");
  }
}

await Promise.all([worker(), worker(), worker(), worker()]);
