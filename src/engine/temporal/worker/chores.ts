import { Context } from "@temporalio/activity";
import { isDelivery } from "../../../plan/action.js";
import { messageOf } from "../../../plan/refusal.js";
import { placeOn } from "../../../workspace/branch.js";
import { pushToOrigin } from "../../../workspace/exchange.js";
import { branchOf } from "../../../workspace/names.js";
import { type Chores, open, type Placed, sealedAs } from "../protocol.js";
import type { Guests } from "./guests.js";
import { beating } from "./heartbeat.js";
import type { Host } from "./host.js";

export function choresOf(host: Host, guests: Guests): Chores {
  const { repository } = host.options;
  const chore = <T>(work: (run: string) => Promise<T>): Promise<T> =>
    beating(() => work(Context.current().info.workflowExecution!.workflowId)).catch((error) => {
      host.complain(error);
      throw new Error(host.mask(`${host.options.name}: ${messageOf(error)}`));
    });
  return {
    read: async (blobs) => sealedAs(blobs),

    place: (base, works) =>
      chore(async (run) => {
        const post = host.postOf(run);
        await post.obtain({ commits: [base, ...works.map(({ commit }) => commit)] });
        const all: Placed[] = [];
        let head = base;
        for (const work of works) {
          const placed = await placeOn(repository, head, work);
          head = ("commit" in placed && placed.commit) || head;
          all.push(placed);
        }
        await post.send({ commits: [head] });
        return all.some((placed) => "conflicts" in placed) ? all : open(all);
      }),

    close: (brief) =>
      chore(async (run) => {
        const guest = await guests.of(run, brief);
        await guest.catchUp();
        await guest.post.sendJournal(await guest.link.eventsAfter(guest.brief.seq, true));
        const { row, graph, state } = guest.task;
        // A delivery pushes the branch itself, after the user's hooks.
        const delivers = graph.plan.steps.some(isDelivery);
        const results = await Promise.allSettled([
          delivers || pushToOrigin(repository, [`${state.head}:refs/heads/${branchOf(row.id)}`]),
          guest.context.publishRecord(),
        ]);
        // The client gets everything without these.
        for (const result of results) if (result.status === "rejected") host.complain(result.reason);
      }),
  };
}
