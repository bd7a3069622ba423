import { queues } from "../../engine/temporal/protocol.js";
import type { Plan } from "../../plan/plan.js";
import { Refusal } from "../../plan/refusal.js";
import type { Repository } from "../../workspace/repository.js";
import type { Place } from "../operation.js";
import { type Fleet, reachFleet } from "./access.js";

/** The workflow holds the whole task in memory, and replays it whenever it moves to another worker. */
const MOST_STEPS = 20_000;

export function checkPortable({ folder, steps }: Plan): void {
  if (folder !== undefined)
    throw new Refusal(
      "this file works in a folder of this machine, and workers share nothing but a repository",
      "run it without --temporal",
    );
  if (steps.length > MOST_STEPS)
    throw new Refusal(
      `the plan has ${steps.length} steps, and one on Temporal may have ${MOST_STEPS}`,
      "split the work into several tasks",
    );
}

/** Where a new task is to run, with warnings. */
export async function checkFleet(
  address: string,
  place: Place,
  repository: Repository,
  concurrency: number,
): Promise<{ fleet: Fleet; warnings: string[] }> {
  const { fleet, server } = await reachFleet(address, place, repository);
  const workers = await server
    .pollersOf(queues(fleet.project).control, "activity")
    .finally(() => server.close());
  const advice = `${workers} workers are there, and the task runs ${concurrency} steps at once; --concurrency uses more`;
  return { fleet, warnings: workers > concurrency ? [advice] : [] };
}
