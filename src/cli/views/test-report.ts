import type { CaseResult, FailedExpectation, TestReport } from "../../operations/test/test.js";
import { brief, type Colors, counted, plain, table } from "../terminal.js";
import { markOf } from "./states.js";

const OUTCOMES = ["passed", "failed", "invalid"] as const;
const MARKED_AS = { passed: "succeeded", failed: "failed", invalid: "interrupted" };

function failureLines(file: string, failure: FailedExpectation, colors: Colors): string[] {
  const { line, column, subject, relation, expected, actual } = failure;
  const wanted = `${relation === "contains" ? "to contain " : ""}${JSON.stringify(expected)}`;
  return [
    `  ${colors.bold(`${plain(file)}:${line}:${column}`)}: ${plain(subject)}`,
    `    expected  ${colors.green(plain(wanted))}`,
    `    actual    ${colors.red(actual === null ? "none" : plain(JSON.stringify(actual)))}`,
  ];
}

function caseLines(
  { name, file, description, outcome, failures, steps }: CaseResult,
  colors: Colors,
): string[] {
  const note = outcome === "invalid" ? "not run: see the errors above" : description;
  const title = `${markOf(MARKED_AS[outcome], colors)} ${plain(name)}${note ? `  ${colors.dim(brief(note, 100))}` : ""}`;
  if (outcome !== "failed") return [title];
  const rows = steps.map((step) => [
    plain(step.name),
    step.state,
    step.attempts > 1 ? counted(step.attempts, "attempt") : "",
    brief(step.error ?? "", 100),
  ]);
  return [
    title,
    ...failures.flatMap((failure) => failureLines(file, failure, colors)),
    "  The steps ended as:",
    ...table(rows, "    "),
  ];
}

export function testReportLines({ cases }: TestReport, colors: Colors): string[] {
  const tally = OUTCOMES.flatMap((outcome) => {
    const count = cases.filter((each) => each.outcome === outcome).length;
    return count > 0 ? `${count} ${outcome}` : [];
  });
  return [...cases.flatMap((each) => caseLines(each, colors)), "", tally.join(", ")];
}
