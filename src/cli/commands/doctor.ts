import { type Check, doctor } from "../../operations/doctor.js";
import { EXIT, type Handler } from "../invocation.js";
import { type Colors, counted, plain, table } from "../terminal.js";

function rowsOf({ name, status, detail, hint }: Check, colors: Colors): string[][] {
  const marks = {
    ok: colors.green("✓"),
    info: colors.dim("-"),
    warning: colors.yellow("!"),
    failed: colors.red("✗"),
  };
  return [
    [marks[status], plain(name), status === "info" ? colors.dim(plain(detail)) : plain(detail)],
    ...(hint ? [["", "", `${colors.cyan("hint")}: ${plain(hint)}`]] : []),
  ];
}

export const doctorCommand: Handler = async (invocation) => {
  const diagnosis = await doctor(invocation.place);
  const failures = diagnosis.checks.filter(({ status }) => status === "failed").length;
  await invocation.print(diagnosis, (colors) => [
    ...table(diagnosis.checks.flatMap((check) => rowsOf(check, colors))),
    "",
    `${diagnosis.ok ? "Nothing would refuse a run" : `${counted(failures, "check")} failed`}. No model was called.`,
  ]);
  return diagnosis.ok ? EXIT.fine : EXIT.failed;
};
