import type { Attempt } from "../context.js";

const DEFAULT_LIMIT = 2;

interface Turns {
  running: number;
  waiting: (() => void)[];
}

/** By task id, while any of its environments is up. */
const turnsOf = new Map<string, Turns>();

/** Runs `work` once fewer than `limits.environments` of the task's environments are up. */
export async function inTurn<T>(attempt: Attempt, cwd: string, work: () => Promise<T>): Promise<T> {
  const { task, runner } = attempt;
  const limit = task.settings.limits.environments ?? DEFAULT_LIMIT;
  const turns = turnsOf.get(task.task) ?? { running: 0, waiting: [] };
  turnsOf.set(task.task, turns);
  const mustWait = turns.running >= limit;
  if (mustWait) {
    runner.log(`[horde] waiting for another environment to end (limits.environments = ${limit})`);
    // Waiting for a turn is not idling.
    attempt.watchIn(undefined);
    // When the task stops so do those that run, and each hands its turn on.
    await new Promise<void>((resolve) => turns.waiting.push(resolve));
  } else turns.running++;
  try {
    task.signal.throwIfAborted();
    if (mustWait) attempt.watchIn(cwd);
    return await work();
  } finally {
    const next = turns.waiting.shift();
    if (next) next();
    else if (--turns.running === 0) turnsOf.delete(task.task);
  }
}
