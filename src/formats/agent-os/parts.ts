/** What the types of step are built from. */
import type { ActionStep, Expr, Group, Kind, Step } from "../../plan/plan.js";
import { afterEndOf } from "../yaml/lowering.js";
import type { Context } from "./calls.js";
import type { Place } from "./lists.js";
import type { StepSpec } from "./workflow.js";

/** The steps of one type, the first of which is the step itself, and its value. */
export type Lowering = (
  spec: StepSpec,
  id: string,
  place: Place,
  context: Context,
) => { steps: Step[]; value: Expr };

export const action = (
  id: string,
  kind: Kind,
  values: Record<string, Expr>,
  more: Partial<ActionStep> = {},
): ActionStep => ({
  id,
  timeout: 0,
  ...more,
  do: { kind, with: values },
});

export const groupOf = (id: string, group: Group, holder?: string): Step => ({
  id,
  in: holder,
  do: { group },
});

export const attemptsOf = ({ retry }: StepSpec): Partial<ActionStep> =>
  retry?.max ? { attempts: retry.max + 1, backoff: retry.backoff_secs } : {};

export function inTurn(steps: Step[], holder: string): Step[] {
  return steps.map((step, at) => ({
    ...step,
    in: holder,
    needs: at > 0 ? [afterEndOf(steps[at - 1]!.id)] : undefined,
  }));
}
