import { test } from "../../operations/test/test.js";
import { EXIT, type Handler } from "../invocation.js";
import { printDiagnostics } from "../views/diagnostics.js";
import { testReportLines } from "../views/test-report.js";

export const testCommand: Handler = async (invocation) => {
  const report = await test({ ...invocation.place, target: invocation.args[0] });
  printDiagnostics(report.diagnostics);
  await invocation.print(report, (colors) => testReportLines(report, colors));
  if (report.cases.some(({ outcome }) => outcome === "invalid")) return EXIT.invalid;
  return report.ok ? EXIT.fine : EXIT.failed;
};
