import type { Attempt, TaskContext } from "../context.js";

const DEFAULT_LIMIT = 2;

interface Turns {
  running: number;
  waiting: (() => void)[];
}

const turnsOf = new WeakMap<TaskContext, Turns>();

/** Runs `work` once fewer than `limits.environments` of the task's environments are up. */
export async function inTurn<T>({ task, runner }: Attempt, work: () => Promise<T>): Promise<T> {
  const limit = task.settings.limits.environments ?? DEFAULT_LIMIT;
  const turns = turnsOf.get(task) ?? { running: 0, waiting: [] };
  turnsOf.set(task, turns);
  if (turns.running < limit) turns.running++;
  else {
    runner.log(`[horde] waiting for another environment to end (limits.environments = ${limit})`);
    // When the task stops so do those that run, and each hands its turn on.
    await new Promise<void>((resolve) => turns.waiting.push(resolve));
  }
  try {
    task.signal.throwIfAborted();
    return await work();
  } finally {
    const next = turns.waiting.shift();
    if (next) next();
    else turns.running--;
  }
}
