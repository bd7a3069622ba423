import type { Action } from "../plan/action.js";
import { evaluate, joinOrChoose, jsonOrText, type Operate } from "../plan/expr.js";
import type { ActionStep } from "../plan/plan.js";
import { loadTemplates } from "../plan/render.js";
import type { Assignment } from "./context.js";

const SECRET_NAME = /key(?!word)|token|secret|passw|credential|auth(?!ors?(?![a-z]))/i;

export const hasTemplates = (step: ActionStep): boolean =>
  step.do.kind !== "command" && JSON.stringify(step.do.with).includes('"op":"render"');

/** What evaluates a step's templates. `secrets` gains each value that one reads from a variable named like a secret. */
export async function templateOperators(hostEnv: NodeJS.ProcessEnv, secrets: string[]): Promise<Operate> {
  const { render } = await loadTemplates((name) => {
    const value = Object.hasOwn(hostEnv, name) ? hostEnv[name] : undefined;
    if (value !== undefined && SECRET_NAME.test(name)) secrets.push(value);
    return value;
  });
  return (op, args) => {
    const text = args[0] as string;
    if (op === "render") return render(text, args[1]!);
    if (op === "parse_json") return jsonOrText(text);
    return op === "is_true" ? text.trim().toLowerCase() === "true" : joinOrChoose(op, args);
  };
}

/** Throws a Refusal. An undo's values are left to the undo. */
export function actionOf({ step, read }: Assignment, operate?: Operate): Action {
  const { undo: _, ...own } = step.do.with;
  return evaluate({ map: own }, read, operate) as Action;
}
