import type { Finding } from "../../compiler/diagnostic.js";
import type { StepSpec } from "../../compiler/template.js";

const ANYWHERE = "id description needs when join if loop for_each step_budget_seconds";
const ACTION = `${ANYWHERE} kind locks attempts timeout_seconds backoff_seconds`;
const WORK = "scope protect artifacts output_types env checks compensate must_change";
const PROMPT = "instructions instructions_file";
const keys = (list: string): Set<string> => new Set(list.split(" "));

/** The keys that have an effect on each sort of step. */
const EFFECTIVE: Record<string, Set<string>> = {
  inclusion: keys(`${ANYWHERE} template inputs skills`),
  agent: keys(`${ACTION} ${WORK} ${PROMPT} role acceptance tools skills session`),
  command: keys(`${ACTION} ${WORK} command workspace step_budget_exempt`),
  environment: keys(`${ACTION} ${WORK} environment`),
  simulated: keys(`${ACTION} ${PROMPT} scope output_types`),
  approval: keys(`id description needs when join if loop for_each kind ${PROMPT}`),
  delivery: keys(`${ACTION} ${PROMPT}`),
};

/** What horde does to a step's changes, none of which it does in the user's own checkout. */
const NOT_IN_CHECKOUT = keys("scope protect must_change");

const misplaced = (key: string, where: string, hint: string): Finding => ({
  code: "misplaced-key",
  message: `${key} has no effect ${where}`,
  hint,
});

/** Why `key` would be ignored on this step, if it would. */
export function misplacement(key: string, spec: StepSpec): Finding | undefined {
  const sort = spec.template === undefined ? (spec.kind ?? "agent") : "inclusion";
  if (EFFECTIVE[sort]!.has(key)) {
    if (spec.workspace && sort === "command" && NOT_IN_CHECKOUT.has(key)) {
      return misplaced(
        key,
        'with workspace = "checkout"',
        "remove one of the two; horde leaves your checkout's changes alone",
      );
    }
    if (key === "step_budget_seconds" && spec.step_budget_exempt)
      return misplaced(key, "with step_budget_exempt", "remove one of the two");
    return undefined;
  }
  if (sort === "inclusion")
    return misplaced(key, "on an inclusion", "set it on the steps of the included template");
  const where = `on ${/^[ae]/.test(sort) ? "an" : "a"} ${sort} step`;
  if (key === "command" || key === "environment")
    return misplaced(key, where, `set kind = "${key}", or remove it`);
  if (key === "inputs")
    return misplaced(key, where, 'add template = "NAME" to include a template, or remove it');
  return misplaced(
    key,
    where,
    /^(instructions|acceptance)$/.test(key) ? "remove it, or keep the text as description" : "remove it",
  );
}
