import type { PlannedStep, Validation } from "../../operations/validate.js";
import { brief, type Colors, counted, plain, table } from "../terminal.js";

function rowOf({ id, kind, role, needs, scope, attempts, when, join, control }: PlannedStep): string[] {
  const waitsFor = needs
    .map((need) => (need === when?.step ? `${need} (if ${when.status})` : need))
    .join(join ? " or " : ", ");
  return [
    brief(id, 60),
    brief(role ?? kind, 30),
    brief(waitsFor, 60),
    brief(scope.join(", "), 40),
    attempts > 1 ? String(attempts) : "",
    brief(control ?? "", 80),
  ];
}

export function validationLines(
  { ok, plan_hash, pins, steps, templates }: Validation,
  colors: Colors,
): string[] {
  if (templates)
    return table(
      templates.map((each) => [
        each.ok ? colors.green("✓") : colors.red("✗"),
        plain(each.name),
        colors.dim(plain(each.source)),
      ]),
    );
  if (!ok) return [];
  const rows = steps.map(rowOf);
  const header = ["STEP", "RUNS AS", "NEEDS", "SCOPE", "ATTEMPTS", "RUNS"].map((title, column) =>
    rows.some((row) => row[column]) ? colors.dim(title) : "",
  );
  return [
    ...table([header, ...rows]),
    "",
    `${colors.green("✓")} ${counted(steps.length, "step")} from ${plain(Object.keys(pins).join(", "))}`,
    `Plan ${plan_hash}`,
  ];
}
