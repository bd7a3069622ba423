import { Refusal } from "../../operations/errors.js";
import { type PlannedStep, type Validation, validate } from "../../operations/validate.js";
import { EXIT, type Handler, type Invocation } from "../invocation.js";
import { brief, type Colors, counted, plain, table, writeLines } from "../terminal.js";
import { version } from "../version.js";
import { printDiagnostics } from "../views/diagnostics.js";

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

function linesOf({ ok, plan_hash, pins, steps, templates }: Validation, colors: Colors): string[] {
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

const differsFromLock = ({ ok, diagnostics }: Validation): boolean =>
  !ok && diagnostics.every(({ severity }) => severity !== "error");

async function show(validation: Validation, invocation: Invocation): Promise<void> {
  const { diagnostics } = validation;
  const { format } = invocation;
  printDiagnostics(diagnostics);
  if (differsFromLock(validation)) writeLines(process.stderr, ["With --locked, the lock file must match."]);
  if (format === "github" || format === "sarif") {
    const { githubLines, sarifOf } = await import("../views/annotations.js");
    writeLines(
      process.stdout,
      format === "github"
        ? githubLines(diagnostics)
        : [JSON.stringify(sarifOf(diagnostics, version()), null, 2)],
    );
  } else if (format === "json" && invocation.flag("watch"))
    writeLines(process.stdout, [JSON.stringify(validation)]);
  else await invocation.print(validation, (colors) => linesOf(validation, colors));
}

export const validateCommand: Handler = async (invocation) => {
  const input = {
    ...invocation.place,
    ...invocation.values,
    template: invocation.args[0],
    locked: invocation.flag("locked"),
  };
  if (invocation.flag("watch")) {
    if (invocation.format === "sarif")
      throw new Refusal(
        "a SARIF log is one document, so it cannot be watched",
        "leave out --watch, or use json",
      );
    const { keepValidating } = await import("./validate-watch.js");
    return keepValidating(input, (validation) => show(validation, invocation));
  }
  const validation = await validate(input);
  await show(validation, invocation);
  if (validation.ok) return EXIT.fine;
  return differsFromLock(validation) ? EXIT.failed : EXIT.invalid;
};
