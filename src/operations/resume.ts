import * as z from "zod/mini";
import { closeWorkspace, owesCleanup } from "../engine/own-workspace.js";
import { pinnedSettings } from "../engine/pinned-settings.js";
import { BUDGET_UNITS, type Budget } from "../plan/budget.js";
import { repetitionOf } from "../plan/copies.js";
import { graphOf, withEnclosing } from "../plan/graph.js";
import type { Step } from "../plan/plan.js";
import { failure, Refusal } from "../plan/refusal.js";
import { stepsToRedo } from "../scheduler/rollback.js";
import { stepsToReopen } from "../scheduler/rules.js";
import { hasEnded } from "../scheduler/state.js";
import type { Settings } from "../settings/schema.js";
import { loadTask } from "../store/stored-task.js";
import { checkBudget } from "./budget-check.js";
import { drive, type RunHooks } from "./drive.js";
import { findTask, taskKeys, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";
import { type AgentChoice, checkAgents, rolesOf } from "./preflight.js";
import { type Owned, ownedTask, sessionFor } from "./session.js";
import { type Summary, summaryOf } from "./summary.js";

/** The task's new limit in all, not an amount to add. */
const limit = z.optional(z.number().check(z.gt(0)));

export const resumeInput = z.strictObject({
  ...taskKeys,
  budgetUsd: limit,
  budgetTokens: limit,
  budgetSeconds: limit,
  /** Nobody asked for it: it goes on only with an interrupted task, and gives up on one that keeps stopping. */
  automatic: z.optional(z.boolean()),
});
export type ResumeInput = z.infer<typeof resumeInput>;

const settingsOf = ({ store, task }: Owned): Settings => pinnedSettings(store, task.row);

/** Checks the agents of the steps that have not ended, and of those in `reopened`. */
export function checkRemainingAgents(owned: Owned, reopened: number[]): AgentChoice[] {
  const { graph, state, submission } = owned.task;
  if (submission.temporal) return [];
  const [settings, again] = [settingsOf(owned), new Set(reopened)];
  const written = graphOf(graph.plan);
  // A body has no state of its own. It may run again while the group that repeats it has not ended.
  const mayRun = (step: Step, isOwn: boolean): boolean => {
    const at = isOwn || repetitionOf(step) ? graph.position.get(step.id) : undefined;
    return at !== undefined && (again.has(at) || !hasEnded(state.steps[at]!));
  };
  return checkAgents(
    settings,
    rolesOf(written, settings, (at) =>
      withEnclosing(written, at).some((node) => mayRun(written.steps[node]!, node === at)),
    ),
    owned.place,
    owned.hostEnv,
  );
}

function raisedBudget(
  { budgetUsd: usd, budgetTokens: tokens, budgetSeconds: seconds }: ResumeInput,
  current: Budget,
): Budget {
  const asked: Budget = Object.fromEntries(
    Object.entries({ usd, tokens, seconds }).filter(([, value]) => value !== undefined),
  );
  const lowered = BUDGET_UNITS.find((unit) => (asked[unit] ?? Infinity) < (current[unit] ?? 0));
  if (lowered)
    throw new Refusal(
      `--budget-${lowered} is below the task's budget of ${current[lowered]}`,
      "give the new total, not the amount to add",
    );
  return asked;
}

/** Goes on with a task from its pinned plan and settings. One that has succeeded is only summarised. */
export async function resume(raw: ResumeInput, hooks: RunHooks = {}): Promise<Summary> {
  const input = checkInput(resumeInput, raw);
  const place = placeOf(input);
  return withStore(place, async (store) => {
    const row = findTask(store, place, input.task);
    const lock = await store.own(row.id);
    if (!lock)
      throw failure(
        `task ${row.id} is running in another process`,
        `follow it with \`horde watch ${row.id}\`, or stop it with \`horde cancel\``,
      );
    try {
      const task = loadTask(store, row);
      const { status } = task.state;
      if (status === "succeeded" || (input.automatic && status !== "running" && status !== "interrupted")) {
        // Its process may have died between the task's end and the cleanup.
        const warnings = owesCleanup(task.graph, task.state)
          ? await closeWorkspace(sessionFor(await ownedTask(store, task, place)))
          : [];
        return summaryOf(store, task, warnings);
      }
      const budget = raisedBudget(input, task.state.budget);
      const owned = await ownedTask(store, task, place);
      const reopened = stepsToReopen(task.graph, task.state);
      const { again } = stepsToRedo(task.graph, task.state, reopened);
      const agents = checkRemainingAgents(owned, [...reopened, ...again]);
      const warnings = checkBudget(
        { ...task.state.budget, ...budget },
        settingsOf(owned),
        agents.map(({ role }) => role),
      );
      return await drive(
        owned,
        input.automatic ? { kind: "recovered" } : { kind: "resumed", budget },
        { agents, warnings, diagnostics: [] },
        hooks,
      );
    } finally {
      lock.release();
    }
  });
}
