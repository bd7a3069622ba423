import { flatNeeds, graphOf } from "../plan/graph.js";
import { isAction, type Plan } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { Finding } from "./diagnostic.js";

const MOST_NEEDS = 1_000_000;

/** Where one wide inclusion needs another, every view of the plan lists the product of their widths. */
export function tooManyNeeds(plan: Plan): Finding | undefined {
  if (plan.steps.every(isAction)) return undefined;
  const needsOf = flatNeeds(graphOf(plan));
  let count = 0;
  const last = plan.steps.find((step, at) => {
    if (isAction(step)) count += needsOf(at).length;
    return count > MOST_NEEDS;
  });
  return (
    last && {
      code: "too-large",
      message: `with inclusions written out, the steps up to ${quote(last.id)} have more than ${MOST_NEEDS} needs`,
      hint: 'put one step between the wide parts, such as kind = "simulated", so that each needs only that',
    }
  );
}
