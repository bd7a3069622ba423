import * as z from "zod/mini";
import { graphOf, type PlanGraph } from "../plan/graph.js";
import { parsePlan } from "../plan/parse.js";
import { quote, Refusal } from "../plan/refusal.js";
import type { StoredTask } from "../store/stored-task.js";
import { suggest } from "./errors.js";
import { findPlanHash, findTask, withStore } from "./lookup.js";
import { checkInput, placeKeys, placeOf } from "./operation.js";
import { Project } from "./project.js";
import { readTask } from "./task-view.js";
import { EXAMPLE_OBJECTIVE, valueKeys } from "./values.js";

/** `target` is a task, a plan hash, or a template's name or file. */
export const targetKeys = { ...placeKeys, ...valueKeys, target: z.string().check(z.minLength(1)) };
export const planInput = z.strictObject(targetKeys);
export type PlanInput = z.infer<typeof planInput>;

export interface FoundPlan {
  bytes: string;
  hash: string;
  graph: PlanGraph;
  task?: StoredTask;
}

export async function findPlan(input: PlanInput): Promise<FoundPlan> {
  const { target } = input;
  const place = placeOf(input);
  const project = new Project(place);
  if (target !== "last" && (project.workflowAt(target) || project.find(target))) {
    const { bytes, hash, plan } = await project.pin(target, input, EXAMPLE_OBJECTIVE);
    return { bytes, hash, graph: graphOf(plan) };
  }
  return withStore(place, (store) => {
    if (target === "last" || target.startsWith("horde/") || store.withPrefix(target).length > 0) {
      const task = readTask(store, findTask(store, place, target));
      return {
        bytes: store.blobs.get(task.state.planHash),
        hash: task.state.planHash,
        graph: task.graph,
        task,
      };
    }
    const hash = findPlanHash(store, target);
    if (hash === undefined) {
      const hint = suggest(target, project.catalog.names(), "see `horde list` and `horde templates`");
      throw new Refusal(`no task, stored plan or template is named ${quote(target)}`, hint);
    }
    const bytes = store.blobs.get(hash);
    return { bytes, hash, graph: graphOf(parsePlan(bytes)) };
  });
}

/** Exactly the bytes that the plan hash is the SHA-256 of. */
export async function plan(raw: PlanInput): Promise<string> {
  return (await findPlan(checkInput(planInput, raw))).bytes;
}
