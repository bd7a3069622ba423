import { setTimeout as sleep } from "node:timers/promises";
import { placeOf } from "../../../plan/action.js";
import type { ActionStep } from "../../../plan/plan.js";
import { Branch, type Landed, type Work } from "../../../workspace/branch.js";
import type { Repository } from "../../../workspace/repository.js";
import { type Dispatch, dispatchWork, keyOf } from "./dispatch.js";
import type { Guest } from "./guest.js";

const POLL_MS = 50;

/** On a worker, work is only offered. The workflow lands it, and ends its attempts. */
export class OfferedBranch extends Branch {
  /** Of the attempts that are running here. */
  readonly dispatches = new Map<string, Dispatch>();

  constructor(
    repository: Repository,
    private readonly guest: Guest,
  ) {
    super(repository, guest.task.row.id, "");
  }

  async land(work: Work): Promise<Landed> {
    const { guest } = this;
    const [first] = work.attempts as [Work["attempts"][0]];
    const members = work.attempts.map((id) => this.dispatches.get(keyOf(id))!);
    await this.keep(work.commit, work.attempts);
    if (!(await dispatchWork(members, work))) return { conflicts: [] };
    const { graph } = guest.task;
    if (placeOf(graph.steps[graph.position.get(first.step)!] as ActionStep) !== "shared")
      return { head: this.head };
    // The next step in the shared workspace must find these edits on the head that it moves to.
    while (guest.recordOf(first)!.state === "running") {
      await sleep(POLL_MS);
      await members[0]!.patiently(() => guest.catchUp());
    }
    await members[0]!.patiently(() => guest.catchUp());
    return guest.recordOf(first)!.integrated_head ? { head: this.head } : { conflicts: [] };
  }
}
