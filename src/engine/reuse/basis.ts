import { type Action, roleOf } from "../../plan/action.js";
import { type AttemptRecord, type Basis, type Blobs, outputsOf } from "../../plan/attempt.js";
import { evaluate } from "../../plan/expr.js";
import { fallbackChain } from "../../plan/fallbacks.js";
import { fingerprint } from "../../plan/fingerprint.js";
import { ancestorsOf, fallbacksAt } from "../../plan/graph.js";
import type { ActionStep } from "../../plan/plan.js";
import { someOf } from "../../plan/refusal.js";
import { decidingAttempt, readOutput } from "../../scheduler/outputs.js";
import { executorOf } from "../../settings/executor.js";
import type { Settings } from "../../settings/schema.js";
import type { StoredTask } from "../../store/stored-task.js";
import { toldNeeds } from "../assignment.js";

/** A task, with what it takes to say what its steps were given. */
export interface Witness {
  task: Pick<StoredTask, "graph" | "state">;
  settings: Settings;
  blobs: Blobs;
  /** A digest for each file that each of these commits changes. */
  changesIn(commits: string[]): Promise<string[]>;
}

const fingerprints = (entries: [string, unknown][]): Record<string, string> =>
  Object.fromEntries(
    entries.filter(([, value]) => value !== undefined).map(([name, value]) => [name, fingerprint(value)]),
  );

function definitionOf({ task: { graph, state }, blobs }: Witness, at: number): Basis["definition"] {
  const step = graph.steps[at] as ActionStep;
  const action = evaluate({ map: step.do.with }, (ref) =>
    readOutput(graph, state, ref, (attempt) => outputsOf(attempt, blobs)),
  ) as Action;
  const { scope, locks, attempts, timeout, backoff } = step;
  const keys = {
    kind: step.do.kind,
    scope,
    locks,
    attempts,
    timeout_seconds: timeout,
    backoff_seconds: backoff,
  };
  return fingerprints(
    Object.entries({
      ...action,
      ...keys,
      objective: step.do.kind === "agent" ? graph.plan.inputs.task : undefined,
    }),
  );
}

function settingsOf({ task: { graph }, settings }: Witness, at: number): string {
  const step = graph.steps[at] as ActionStep;
  const role = roleOf(step);
  const roles = role === undefined ? [] : fallbackChain(role, fallbacksAt(graph, at, settings.fallbacks));
  const { protect, pass_env, allow_commands } = settings;
  return fingerprint({
    executors: roles.map((each) => executorOf(settings, each)),
    skills: ((step.do.with.skills as string[] | undefined) ?? []).map(
      (name) => settings.pinned_skills?.[name],
    ),
    protect,
    pass_env,
    allow_commands,
  });
}

function needsOf({ task: { graph, state }, blobs }: Witness, at: number): Basis["needs"] {
  return fingerprints(
    toldNeeds(graph, at)
      .flatMap(({ actions }) => actions)
      .map((need) => {
        const step = state.steps[need]!;
        const attempt = decidingAttempt(step);
        // `process` has timings. A step that reads from it has those values in its definition.
        const { process: _, ...outputs } = attempt
          ? outputsOf(attempt, blobs)
          : ({} as Record<string, unknown>);
        // Only the start of an overflowed output is known, and equal starts prove nothing.
        const unknown = attempt?.overflowed?.includes("result") ? attempt.started : undefined;
        return [
          graph.steps[need]!.id,
          { status: step.status, outputs, error: attempt?.error, artifacts: attempt?.artifacts, unknown },
        ];
      }),
  );
}

const landedCommit = ({ commit, integrated_head }: AttemptRecord): string[] =>
  commit && integrated_head ? [commit] : [];

/** What a step's work rests on. If all of it is equal, doing the work again would be paying twice. */
export async function basisOf(witness: Witness, at: number): Promise<Basis> {
  const { graph, state } = witness.task;
  const commits = ancestorsOf(graph, at).flatMap((ancestor) =>
    state.steps[ancestor]!.attempts.flatMap(landedCommit),
  );
  return {
    definition: definitionOf(witness, at),
    settings: settingsOf(witness, at),
    needs: needsOf(witness, at),
    changes: fingerprint((await witness.changesIn([...new Set(commits)])).sort().join()),
  };
}

const differing = (a: Record<string, string>, b: Record<string, string>): string[] =>
  Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]);

/** Why work on one basis does not stand for work on another, if it does not. */
export function differenceBetween(then: Basis, now: Basis): string | undefined {
  const [fields, needs] = [differing(then.definition, now.definition), differing(then.needs, now.needs)];
  const reasons = [
    needs.length > 0 && `the result of ${someOf(needs, 3)} differs`,
    fields.length > 0 && `its ${fields.join(", ")} changed`,
    then.settings !== now.settings && "its role or settings changed",
    then.changes !== now.changes && "the steps before it changed files differently",
  ];
  return reasons.filter(Boolean).join("; ") || undefined;
}
