/** A plan or a task as the page draws it. */

import { pinnedSettings } from "../../engine/pinned-settings.js";
import { isAction } from "../../plan/plan.js";
import { tokensIn } from "../../plan/usage.js";
import { slotsOf } from "../../settings/executor.js";
import type { StoredTask } from "../../store/stored-task.js";
import { type Drawing, drawingOf } from "../graph/drawing.js";
import { findPlan } from "../plan.js";
import { whyWaiting } from "../progress.js";
import { attemptState, stepSummaries } from "../step-summary.js";
import { readTask } from "../task-view.js";
import { type Caller, runFor } from "./access.js";
import { targetOf } from "./offering.js";
import type { Site } from "./site.js";
import { type Wait, waitKey, waitsOf } from "./waits.js";

export interface PictureNode {
  id: string;
  parent?: string;
  /** Its role or kind. A group has none. */
  detail?: string;
  state?: string;
  /** Why it has not started, or was skipped. */
  why?: string;
  error?: string;
}

export interface Picture {
  plan_hash: string;
  nodes: PictureNode[];
  edges: { from: string; to: string; label?: string }[];
}

export interface PictureAttempt {
  step: string;
  number: number;
  state: string;
  role: string | null;
  model: string | null;
  /** The role that the attempt before it had, if that was another. */
  fallback_from?: string;
  started_ms: number;
  finished_ms: number | null;
  waited?: Wait;
  tokens: number | null;
  cost_usd: number | null;
  commit: string | null;
  error: string | null;
  has_prompt: boolean;
}

export interface RunPicture extends Picture {
  now_ms: number;
  started_ms: number;
  attempts: PictureAttempt[];
}

function pictureOf(drawing: Drawing, plan_hash: string): Picture {
  const idOf = (node: string): string => drawing.node(node).id;
  return {
    plan_hash,
    nodes: drawing.nodes().map((node) => ({
      ...drawing.node(node),
      parent: drawing.parent(node) ? idOf(drawing.parent(node)!) : undefined,
    })),
    edges: drawing
      .edges()
      .map((edge) => ({ from: idOf(edge.v), to: idOf(edge.w), label: drawing.edge(edge).label })),
  };
}

/** `target` is a run, a plan hash or a workflow. */
export async function planPicture(site: Site, target: string): Promise<Picture> {
  const found = await findPlan({ ...site.input, target: targetOf(site.offering, target) });
  return pictureOf(drawingOf(found), found.hash);
}

const isLive = ({ status }: StoredTask["state"]): boolean => status === "running" || status === "waiting";

function attemptsOf(task: StoredTask, waits: Map<string, Wait>): PictureAttempt[] {
  const { graph, state } = task;
  const attempts = graph.steps.flatMap(({ id: step }, at) =>
    state.steps[at]!.attempts.map((attempt, index, all): PictureAttempt => {
      const { number, role, model, started, finished, usage, commit, error } = attempt;
      const roleBefore = all[index - 1]?.role;
      return {
        step,
        number,
        state: attemptState(task, task.state.steps[at]!, attempt),
        role: role ?? null,
        model: model ?? null,
        fallback_from: roleBefore === role ? undefined : roleBefore,
        started_ms: started,
        finished_ms: finished ?? (isLive(state) ? null : state.latestAt),
        waited: waits.get(waitKey(step, number)),
        tokens: usage ? tokensIn(usage) : null,
        cost_usd: usage?.cost_usd ?? null,
        commit: commit ?? null,
        error: error ?? null,
        has_prompt: role !== undefined,
      };
    }),
  );
  return attempts.sort((a, b) => a.started_ms - b.started_ms);
}

export function runPicture(site: Site, caller: Caller, id: string): RunPicture {
  const { store } = site;
  const task = readTask(store, runFor(site, caller, id));
  const { graph, state, row } = task;
  const conditions = {
    now: Date.now(),
    slots: slotsOf(pinnedSettings(store, row)),
    sharedIsBehind: false,
  };
  const waits = waitsOf(task, store.journal(row).read(0, task.seq), conditions.slots);
  const summaries = stepSummaries(task);
  const picture = pictureOf(drawingOf({ graph, task }, summaries), state.planHash);
  const errors = new Map(summaries.map(({ name, error }) => [name, error]));
  const running = [...state.steps.keys()].filter(
    (at) => state.steps[at]!.status === "running" && state.steps[at]!.attempts.length > 0,
  );
  for (const node of picture.nodes) {
    const at = graph.position.get(node.id)!;
    const { status, reason } = state.steps[at]!;
    node.state ??= status === "running" && !isLive(state) ? "interrupted" : status;
    node.error = errors.get(node.id) ?? undefined;
    node.why =
      status === "pending" && isLive(state) && isAction(graph.steps[at]!)
        ? whyWaiting({ graph, state, running }, at, conditions)
        : reason?.replace("_", " ");
  }
  return {
    ...picture,
    now_ms: conditions.now,
    started_ms: row.created,
    attempts: attemptsOf(task, waits),
  };
}
