import { roleOf } from "../../plan/action.js";
import type { Budget } from "../../plan/budget.js";
import { runGraphOf } from "../../plan/copies.js";
import type { PlanGraph } from "../../plan/graph.js";
import { canonicalJson, contentHash } from "../../plan/hash.js";
import type { ActionStep, Json, Plan } from "../../plan/plan.js";
import { Refusal } from "../../plan/refusal.js";
import { PLANNER } from "../../plan/worker-operations.js";
import type { Desk } from "../desk.js";
import { checkRevisable } from "./revisable.js";

/** Compiles steps into a plan, or throws a Refusal. */
export type Reviser = (request: {
  graph: PlanGraph;
  parent: string;
  raw: unknown[];
  budget: Budget;
  planner?: { at: number; successors: number[] };
}) => { plan: Plan; bytes: string; hash: string; warnings: string[] };

function revise(
  desk: Desk,
  raw: unknown[],
  planner?: { at: number; successors: number[]; bytes: string },
): Json {
  const { state, schedule, context } = desk;
  if (context.folder)
    throw new Refusal(
      "steps can be added only to a task that has a branch",
      "add them to its file, and run that",
    );
  const graph = runGraphOf(schedule.graph.plan);
  const moved = (at: number): number => graph.position.get(schedule.graph.steps[at]!.id)!;
  const place = planner && { at: moved(planner.at), successors: planner.successors.map(moved) };
  const { plan, bytes, hash, warnings } = desk.reviser({
    graph,
    parent: state.planHash,
    raw,
    planner: place,
    budget: state.budget,
  });
  const added = plan.steps.slice(graph.plan.steps.length).map(({ id }) => id);
  context.blobs.put(bytes);
  const by = planner && {
    step: schedule.graph.steps[planner.at]!.id,
    proposal: context.blobs.put(planner.bytes),
  };
  const revision = state.revisions + 1;
  desk.adopt(plan, {
    kind: planner ? "workflow.proposed" : "workflow.revised",
    plan_hash: hash,
    added,
    ...by,
  });
  return { revision, plan_hash: hash, steps: added, warnings };
}

export function addSteps(desk: Desk, raw: unknown[]): Json {
  checkRevisable(desk.state);
  return revise(desk, raw);
}

export function proposeSteps(desk: Desk, at: number, raw: unknown[]): Json {
  const { state, schedule } = desk;
  const step = schedule.graph.steps[at] as ActionStep;
  if (roleOf(step) !== PLANNER)
    throw new Refusal(
      `only a step with the role ${PLANNER} may propose steps`,
      "say in your result what else should be done",
    );
  if (step.copyOf)
    throw new Refusal(
      "a step inside a loop or a for_each cannot propose steps",
      "say in your result what else should be done",
    );
  const bytes = canonicalJson(raw);
  const proposal = contentHash(bytes);
  // An attempt that was cut short, or failed, may send its proposal again.
  const earlier = state.steps[at]!.proposals?.find((each) => each.proposal === proposal);
  if (earlier)
    return { revision: state.revisions, plan_hash: state.planHash, steps: earlier.added, warnings: [] };
  const own = new Set(state.steps[at]!.proposals?.flatMap(({ added }) => added));
  const successors = schedule.dependents[at]!.filter((later) => {
    const { id, needs } = schedule.graph.steps[later]!;
    const { on = "succeeded" } = needs!.find((need) => need.step === step.id)!;
    return on === "succeeded" && !own.has(id) && state.steps[later]!.status === "pending";
  });
  return revise(desk, raw, { at, successors, bytes });
}
