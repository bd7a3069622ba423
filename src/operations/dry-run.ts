import { type Diagnostic, locateAll } from "../compiler/diagnostic.js";
import { simulate } from "../engine/simulate.js";
import { addCopy, repetitionOf, runGraphOf } from "../plan/copies.js";
import { outline } from "../plan/expr.js";
import { graphOf, type PlanGraph } from "../plan/graph.js";
import type { Plan } from "../plan/plan.js";
import { quote, Refusal } from "../plan/refusal.js";
import type { TaskState } from "../scheduler/state.js";
import { slotsOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";
import { checkAsRunWould } from "./dry-run-checks.js";
import { type ForeseenStep, foreseenSteps } from "./dry-run-steps.js";
import { assumed, withKnownTexts } from "./foresight.js";
import { lockedPins, lockProblems } from "./lock-check.js";
import { checkInput, placeOf } from "./operation.js";
import type { RunInput } from "./prepare.js";
import { runInput } from "./prepare.js";
import { Project } from "./project.js";
import { checkExpectedHash } from "./start-checks.js";

export type { ForeseenAgent, ForeseenStep } from "./dry-run-steps.js";

export interface DryRun {
  template: string;
  plan_hash: string;
  /** Null if there is no commit to start from. */
  base: string | null;
  concurrency: number;
  /** The steps that start together, if all succeed and take equally long. */
  waves: string[][];
  steps: ForeseenStep[];
  warnings: string[];
  diagnostics: Diagnostic[];
}

/** A run in which nothing fails. A step that repeats and is not reached in it still gets one copy, so that it can be shown. */
function rehearsed(plan: Plan, settings: Settings): { graph: PlanGraph; success: TaskState } {
  const graph = runGraphOf(assumed(plan));
  const success = simulate(graph, settings, () => ({ state: "succeeded" }));
  for (const [at, step] of graph.steps.entries()) {
    const repetition =
      graph.children.get(at)?.length === 0 && success.steps[at]?.status !== "succeeded"
        ? repetitionOf(step)
        : undefined;
    const fault = success.steps[at]?.error;
    if (fault !== undefined)
      throw new Refusal(`step ${quote(step.id)} would fail: ${fault}`, "correct the template or its inputs");
    const [item] = repetition?.each ? [outline(repetition.each.over)].flat() : [1];
    if (repetition && item !== undefined) addCopy(graph, step.id, repetition.each ? 0 : 1, item);
  }
  return { graph, success };
}

function wavesOf(graph: PlanGraph, { steps }: TaskState): string[][] {
  const waves = new Map<number, string[]>();
  steps.forEach(({ attempts: [first] }, at) => {
    if (!first) return;
    if (!waves.has(first.started)) waves.set(first.started, []);
    waves.get(first.started)!.push(graph.steps[at]!.id);
  });
  return [...waves].sort(([a], [b]) => a - b).map(([, wave]) => wave);
}

/** What `run` would do with the same input. Starts nothing and stores nothing. */
export async function dryRun(raw: RunInput): Promise<DryRun> {
  const input = checkInput(runInput, raw);
  const place = placeOf(input);
  const project = new Project(place);
  const { plan, hash, name, diagnostics } = await project.pin(
    input.template ?? project.settings.default_template,
    input,
  );
  checkExpectedHash(hash, input.expect);
  const written = graphOf(plan);

  const setup = await checkAsRunWould(project, written, input);
  const { settings, base, warnings } = setup;
  const { graph, success } = rehearsed(await withKnownTexts(plan), settings);
  const waves = wavesOf(graph, success);
  return {
    template: name,
    plan_hash: hash,
    base,
    concurrency: slotsOf(settings),
    waves,
    steps: foreseenSteps({ written, graph, success, waves }, setup),
    warnings,
    diagnostics: [...diagnostics, ...(await locateAll(lockProblems(place, lockedPins(plan))))],
  };
}
