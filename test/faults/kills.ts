/** Kills real owners at chosen points, resumes their task, and reports what that has cost. */
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { Dice } from "../scheduler/dice.js";
import { RESUME, RUN, Site } from "./site.js";
import { usersSide, type Violation, violationsAfter } from "./violations.js";

const INJECT = join(import.meta.dirname, "../faults/inject");
/** A resume is killed within this many points, which spans its recovery and the steps after it. */
const FURTHEST_IN_RESUME = 80;

/** The `count`th time that an owner comes to a `kind` of moment, such as "after git write-tree", or to "any". */
export interface Point {
  kind: string;
  count: number;
}

export async function armedOwner(
  site: Site,
  args: string[],
  { kind, count }: Point = { kind: "", count: 0 },
) {
  const folder = mkdtempSync(join(site.root, "owner-"));
  const ended = await site.horde(args, {
    launcher: [process.execPath, "--require", join(INJECT, "preload.cjs")],
    env: { PATH: `${INJECT}:${site.env.PATH}`, FAULT_FOLDER: folder, FAULT_KIND: kind, FAULT_COUNT: count },
  });
  return { ...ended, wasKilled: ended.signal === "SIGKILL", trace: site.lines(join(folder, "trace")) };
}

/** One task, whose owners are killed at `points` in turn. An owner that never comes to its point ends the task. */
export async function killedTask(points: Point[]) {
  const site = await new Site().create();
  try {
    const before = await usersSide(site);
    let [kills, isStored] = [0, false];
    for (;;) {
      const owner = await armedOwner(site, isStored ? RESUME : RUN, points[kills]);
      if (!owner.wasKilled) {
        const story = points.slice(0, kills).map(({ kind, count }) => `${kind} #${count}`);
        const violations = (await violationsAfter(site, owner, before)).map(
          ({ sort, what }): Violation => ({ sort, what: `killed at [${story.join(", ")}]: ${what}` }),
        );
        return { kills, violations, trace: owner.trace };
      }
      kills++;
      isStored ||= owner.trace.includes("after write task.submitted");
    }
  } finally {
    site.remove();
  }
}

/** Every point of a run without faults, and what that run itself got wrong. */
async function survey(): Promise<{ points: Point[]; violations: Violation[] }> {
  const { trace, violations } = await killedTask([]);
  const counts = {};
  const points = trace.map((kind) => {
    counts[kind] = (counts[kind] ?? 0) + 1;
    return { kind, count: counts[kind] };
  });
  return { points, violations };
}

/**
 * Makes at least `kills` kills, in `lanes` tasks at a time. Each task's first owner dies at the next of all points, in a
 * seeded order, and its first resumes at random ones. Asked for as many kills as points, it goes through them all.
 */
export async function killAround({ kills, seed, lanes }) {
  const dice = new Dice(seed);
  const { points, violations } = await survey();
  const order = dice.shuffled(points);
  const covered = new Set<Point>();
  const tally = { kills: 0, tasks: 0 };
  const mustCover = kills >= points.length;
  const lane = async () => {
    while (tally.kills < kills || (mustCover && tally.tasks < order.length)) {
      const first = order[tally.tasks++ % order.length];
      const later = Array.from({ length: tally.tasks % 4 === 0 ? 2 : 1 }, () => ({
        kind: "any",
        count: 1 + dice.below(FURTHEST_IN_RESUME),
      }));
      const task = await killedTask([first, ...later]);
      if (task.kills > 0) covered.add(first);
      tally.kills += task.kills;
      violations.push(...task.violations);
    }
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return { ...tally, points: points.length, covered: covered.size, violations };
}
