/** A version 1 step's routes, as they are written. */
import type { KeyPath } from "../../compiler/diagnostic.js";
import type { Context } from "./action.js";
import { pathOf, type StepSpec } from "./pipeline.js";

export const [END, FAIL] = ["$end", "$fail"];

export interface Route {
  /** A number is the index of the check's pattern that matched. */
  on: "success" | "failure" | "max_iterations" | number;
  goto: string[];
  path: KeyPath;
}

/** The routes that can be taken. Reports those that name nothing, or can never be. */
export function routesOf(step: StepSpec, { dependencies, report }: Context): Route[] {
  const written: Route[] = [
    ...(step.check?.routes ?? []).map(({ goto }, on) => ({
      on,
      goto,
      path: pathOf(step, "check", "routes", on),
    })),
    ...step.routes.map(({ if: on, goto }, index) => ({ on, goto, path: pathOf(step, "routes", index) })),
  ];
  return written.filter((route, index) => {
    route.goto.forEach((id, at) => {
      const path = [...route.path, "goto", at];
      if (id !== END && id !== FAIL) dependencies.find(id, path, [END, FAIL]);
      else if (route.goto.length > 1)
        report(
          { path },
          {
            code: "invalid-value",
            message: `${id} cannot stand in a list`,
            hint: "give it to a route of one of the other steps",
          },
        );
    });
    const isDead =
      (route.on === "success" && step.check?.routes) ||
      written.findIndex(({ on }) => on === route.on) < index;
    if (isDead)
      report(
        { path: route.path },
        {
          severity: "warning",
          code: "misplaced-key",
          message: "this route is never taken, since another fits first",
          hint: "remove it",
        },
      );
    return !isDead;
  });
}
