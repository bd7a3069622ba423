import { isDelivery } from "../plan/action.js";
import type { PlanGraph } from "../plan/graph.js";
import { quote, Refusal } from "../plan/refusal.js";
import type { Settings } from "../settings/schema.js";
import { targetOf } from "../steps/delivery/target.js";
import { countUnpushed, originBranches } from "../workspace/origin.js";
import type { Repository } from "../workspace/repository.js";

/** Refuses a plan whose delivery could not work, or would publish commits that the user has not. */
export async function checkDelivery(
  graph: PlanGraph,
  settings: Settings,
  repository: Repository,
  base: string,
  baseWasGiven: boolean,
  hostEnv: NodeJS.ProcessEnv,
): Promise<void> {
  if (!graph.steps.some(isDelivery)) return;
  const target = await targetOf(settings, repository, hostEnv);
  const branches = await originBranches(repository);
  if (!branches.has(target.base))
    throw new Refusal(
      `origin has no branch ${quote(target.base)} to deliver to`,
      "push that branch, or correct base under [delivery]",
    );
  const unpushed = baseWasGiven ? 0 : await countUnpushed(repository, base, branches, target.base);
  if (unpushed > 0)
    throw new Refusal(
      `HEAD has ${unpushed === 1 ? "a commit" : `${unpushed} commits`} that origin lacks, which delivery would publish`,
      `push first, or pass --base origin/${target.base} to start without that work, or --base HEAD to deliver it too`,
    );
}
