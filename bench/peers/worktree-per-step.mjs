// What one would script by hand: for each step add a worktree, work, commit, merge and remove it, four at a time.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

const [style, folder, ...scripts] = process.argv.slice(2);
const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd });

// Git cannot add two worktrees, or merge twice, at once.
let queue = Promise.resolve();
function alone(...args) {
  queue = queue.then(() => run(".", "git", ...args));
  return queue;
}

const STYLES = {
  plain: {
    add: (worktree) => alone("worktree", "add", "-q", "--detach", worktree, "HEAD"),
    remove: (worktree) => alone("worktree", "remove", worktree),
  },
  // Holds the turn only to register a worktree. Writing and deleting its files go on side by side.
  tuned: {
    async add(worktree) {
      await alone("worktree", "add", "-q", "--no-checkout", "--detach", worktree, "HEAD");
      await run(worktree, "git", "reset", "-q", "--hard");
    },
    async remove(worktree) {
      await run(".", "rm", "-rf", worktree);
      await alone("worktree", "prune");
    },
  },
};

async function worker() {
  while (scripts.length > 0) {
    const script = scripts.pop();
    const worktree = join(folder, `step-${scripts.length}`);
    await STYLES[style].add(worktree);
    await run(worktree, "sh", "-c", `${script} && git add -A && git commit -qm step`);
    await alone("merge", "-q", "--no-edit", (await run(worktree, "git", "rev-parse", "HEAD")).stdout.trim());
    await STYLES[style].remove(worktree);
  }
}

await Promise.all([worker(), worker(), worker(), worker()]);
