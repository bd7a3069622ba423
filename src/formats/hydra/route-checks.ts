/** Version 1's checks on `resume` and on routes. */
import type { Finding, KeyPath } from "../../compiler/diagnostic.js";
import { quote } from "../../plan/refusal.js";
import type { Context } from "./action.js";
import type { Node } from "./jumps.js";
import { isRouted, pathOf, type StepSpec } from "./pipeline.js";

export function checkResumers({ pipeline, report }: Context): void {
  const resumers = new Map<string, StepSpec>();
  for (const step of pipeline.steps) {
    if (step.resume === undefined || isRouted(step)) continue;
    const other = resumers.get(step.resume);
    resumers.set(step.resume, other ?? step);
    if (other)
      report(
        { path: pathOf(step, "resume") },
        {
          code: "invalid-value",
          message: `${quote(other.id)} and ${quote(step.id)} both resume ${quote(step.resume)}`,
          hint: `resume ${quote(other.id)} in its place, or inject a file`,
        },
      );
  }
}

export function checkRoutes(nodes: Node[], { pipeline, dependencies, report }: Context): void {
  const warn = (path: KeyPath, finding: Finding): void =>
    report({ path }, { ...finding, severity: "warning" });
  const reached = new Set(nodes.map(({ step }) => step));
  for (const step of pipeline.steps) {
    if (isRouted(step) && !reached.has(step))
      warn(pathOf(step, "trigger"), {
        code: "unreachable-step",
        message: `no route leads to ${quote(step.id)}, so it never runs`,
        hint: "add a goto, or remove trigger",
      });
    step.loop_body?.forEach((id, index) => {
      const path = pathOf(step, "loop_body", index);
      const listed = dependencies.find(id, path);
      if (listed && isRouted(listed))
        report(
          { path },
          {
            code: "invalid-value",
            message: `${quote(id)} has trigger: route`,
            hint: "list only ordinary steps; routes still call the others",
          },
        );
    });
  }
  for (const { step, jumps } of nodes) {
    const goesBack = jumps.some(({ isBack, on }) => isBack && on !== "max_iterations");
    if (goesBack && step.max_iterations === 0)
      report(
        { path: pathOf(step, "max_iterations"), key: true },
        {
          code: "missing-key",
          message: `${quote(step.id)} jumps back, so it needs max_iterations`,
          hint: "give it a number",
        },
      );
    if (!goesBack && step.loop_body)
      warn(pathOf(step, "loop_body"), {
        code: "misplaced-key",
        message: `${quote(step.id)} does not jump back, so its loop_body has no effect`,
        hint: "move it to the step that does",
      });
    for (const { on, isBack, path, targets } of jumps) {
      if (on === "max_iterations" && !goesBack)
        warn(path, {
          code: "misplaced-key",
          message: `${quote(step.id)} does not jump back, so this route is never taken`,
          hint: "move it, and max_iterations, to the step that does",
        });
      else if (on === "max_iterations" && isBack)
        report(
          { path: [...path, "goto"] },
          {
            code: "invalid-value",
            message: "the way out of a loop leads to a step that has run by then",
            hint: "go to $end, $fail or a later step",
          },
        );
      for (const target of isBack ? [] : targets.filter((node) => node === node.root))
        warn([...path, "goto"], {
          code: "invalid-value",
          message: `${quote(target.step.id)} is an ordinary step, so it runs once whether or not this route is taken`,
          hint: "give it `trigger: route` if it should run only then",
        });
    }
  }
}
