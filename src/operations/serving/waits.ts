/** Why attempts started later than their needs allowed. The journal is replayed to each such moment, and the scheduler is asked. */
import { runGraphOf } from "../../plan/copies.js";
import { type PlanGraph, withEnclosing } from "../../plan/graph.js";
import { applyEvent } from "../../scheduler/apply.js";
import { initialState } from "../../scheduler/state.js";
import { obstacleFor } from "../../scheduler/waiting.js";
import type { StoredEvent } from "../../store/journal.js";
import type { StoredTask } from "../../store/stored-task.js";
import { obstacleText } from "../progress.js";

/** Shorter gaps are horde's own work. */
const NOTICED_MS = 50;
const ENDS = /^(step\.(finished|skipped|failed|kept|undoing)|group\.(finished|started))$/;

export interface Wait {
  from_ms: number;
  why: string;
}

export const waitKey = (step: string, attempt: number): string => `${attempt} ${step}`;

/** The time between the end of a step's needs and the start of an attempt. */
interface Gap {
  at: number;
  key: string;
  from: number;
  wasStopped: boolean;
}

/** By the `seq` of the event that opens them. */
function gapsIn(graph: PlanGraph, events: StoredEvent[]): Map<number, Gap[]> {
  const lastEnd = new Map<number, StoredEvent>();
  const gaps = new Map<number, Gap[]>();
  let resumed = 0;
  for (const event of events) {
    const at = "step" in event ? graph.position.get(event.step ?? "") : undefined;
    if (event.kind === "task.resumed") resumed = event.seq;
    if (at !== undefined && ENDS.test(event.kind)) lastEnd.set(at, event);
    if (event.kind !== "step.started") continue;
    const ready = withEnclosing(graph, at!)
      .flatMap((node) => [node, ...graph.needs[node]!])
      .reduce(
        (latest, node) => ((lastEnd.get(node)?.seq ?? 0) > latest.seq ? lastEnd.get(node)! : latest),
        events[0]!,
      );
    if (event.at - ready.at < NOTICED_MS) continue;
    if (!gaps.has(ready.seq)) gaps.set(ready.seq, []);
    gaps.get(ready.seq)!.push({
      at: at!,
      key: waitKey(event.step, event.attempt),
      from: ready.at,
      wasStopped: resumed > ready.seq,
    });
  }
  return gaps;
}

export function waitsOf({ graph }: StoredTask, events: StoredEvent[], slots: number): Map<string, Wait> {
  const gaps = gapsIn(graph, events);
  const waits = new Map<string, Wait>();
  if (gaps.size === 0) return waits;
  const past = runGraphOf(graph.plan);
  const then = initialState(past);
  const running = new Set<number>();
  let due: Gap[] = [];
  for (const [index, { seq, ...event }] of events.entries()) {
    applyEvent(past, then, event);
    if (event.kind === "step.started") running.add(past.position.get(event.step)!);
    if (event.kind === "step.finished") running.delete(past.position.get(event.step)!);
    for (const gap of gaps.get(seq) ?? []) due.push(gap);
    // What was decided at one moment counts as a whole, and nothing is decided at a task's submission.
    if (events[index + 1]?.at === event.at || event.kind === "task.submitted") continue;
    const conditions = { now: event.at, slots, sharedIsBehind: false };
    due = due.filter(({ at, key, from, wasStopped }) => {
      const position = past.position.get(graph.steps[at]!.id);
      const hasStarted = running.has(position ?? -1);
      const obstacle =
        position === undefined || hasStarted
          ? undefined
          : obstacleFor(past, then, [...running], position, conditions);
      const otherwise = wasStopped ? "the task was stopped" : "horde was preparing its workspace";
      waits.set(key, {
        from_ms: from,
        why: obstacle ? obstacleText(obstacle, then.steps[position!]!, event.at) : otherwise,
      });
      return !obstacle && !hasStarted;
    });
  }
  return waits;
}
