import { resolve } from "node:path";
import { Graph } from "@dagrejs/graphlib";
import * as z from "zod/mini";
import { OBJECTIVE } from "../compiler/template.js";
import { writtenName } from "../plan/copies.js";
import { flatten, type PlanGraph, withDescendants } from "../plan/graph.js";
import { isAction } from "../plan/plan.js";
import { failure, quote, Refusal, someOf } from "../plan/refusal.js";
import type { Submission } from "../store/stored-task.js";
import type { RunHooks } from "./drive.js";
import { suggest } from "./errors.js";
import { findFollowed } from "./follow.js";
import { taskKeys, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";
import { prepare, runInput } from "./prepare.js";
import { Project } from "./project.js";
import { runPrepared } from "./run.js";
import type { Summary } from "./summary.js";

const { inputs, concurrency, expect, unlocked } = runInput.shape;
export const rerunInput = z.strictObject({
  ...taskKeys,
  /** These steps, and all that follows them, run again. */
  from: z.optional(z.array(z.string())),
  /** Keep every success that had a worktree of its own, even where the template has changed. */
  failed: z.optional(z.boolean()),
  /** Over the old ones. */
  inputs,
  concurrency,
  expect,
  unlocked,
});
export type RerunInput = z.infer<typeof rerunInput>;

function withFollowers(graph: PlanGraph, names: string[]): string[] {
  const starts = names.flatMap((name) => {
    const at =
      graph.position.get(name) ??
      graph.position.get(graph.steps.find(({ id }) => writtenName(id) === writtenName(name))?.id ?? name);
    if (at !== undefined)
      return withDescendants(graph, at)
        .map((inner) => graph.steps[inner]!)
        .filter(isAction);
    const ids = [...graph.position.keys()];
    throw new Refusal(
      `--from names no step of today's plan: ${quote(name)}`,
      suggest(name, ids, `its steps are ${someOf(ids)}`),
    );
  });
  if (starts.length === 0) return [];
  const flow = new Graph();
  for (const { step, needs } of flatten(graph)) {
    flow.setNode(step.id);
    for (const need of needs) flow.setEdge(need, step.id);
  }
  const reached = new Set(starts.map(({ id }) => id));
  for (const id of reached) for (const next of flow.successors(id)!) reached.add(next);
  return [...reached];
}

/** A new task from today's templates and settings, on an old task's base and inputs. Work that still holds is reused. */
export async function rerun(raw: RerunInput, hooks: RunHooks = {}): Promise<Summary> {
  const { task: name, from = [], failed = false, ...input } = checkInput(rerunInput, raw);
  const here = placeOf(input);
  const row = await withStore(here, async (store) => {
    const found = await findFollowed(store, here, name);
    if (!store.hasOwner(found.id)) return found;
    throw failure(
      `task ${found.id} is still running`,
      "wait for it with `horde watch`, or stop it with `horde cancel`",
    );
  });
  const { source, inputs: given, baseWasGiven, origin, args }: Submission = JSON.parse(row.submission);
  const project = new Project(placeOf({ ...input, repo: origin ?? row.repo }));
  const template =
    project.catalog.load(source) || !/\/|\.\w+$/.test(source) ? source : resolve(row.repo, source);
  // An input that the template has dropped since is no mistake of the user's.
  const declared = origin ? undefined : project.find(template)?.template?.inputs;
  const kept = Object.entries(given).filter(([key]) => origin || key === OBJECTIVE || declared?.has(key));
  if (origin && (from.length > 0 || failed))
    throw new Refusal(
      "this task worked in a folder, so no step's work can be reused",
      `go on from where it stopped with \`horde resume\`, or leave out --from and --failed`,
    );
  const prepared = await prepare(
    {
      ...input,
      template,
      base: row.base || undefined,
      args,
      inputs: { ...Object.fromEntries(kept), ...input.inputs },
    },
    project,
    baseWasGiven,
  );
  prepared.submission.rerun = { of: row.id, forced: withFollowers(prepared.graph, from), keepsAll: failed };
  return runPrepared(prepared, hooks);
}
