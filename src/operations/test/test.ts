import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod/mini";
import { type Diagnostic, isError, locateAll, type Problem } from "../../compiler/diagnostic.js";
import { tomlFiles } from "../../formats/catalog.js";
import { displayPath, readTextFile } from "../../formats/text-file.js";
import { parseToml, type TomlDocument } from "../../formats/toml/document.js";
import { readTestCase } from "../../formats/toml/test-case.js";
import { readingOrder, runGraphOf } from "../../plan/copies.js";
import { suggest } from "../../plan/nearest.js";
import { isAction } from "../../plan/plan.js";
import { quote, Refusal, someOf } from "../../plan/refusal.js";
import { checkInput, placeKeys, placeOf } from "../operation.js";
import { Project } from "../project.js";
import { planOfCase } from "./case-plan.js";
import { type Comparison, compare } from "./expectations.js";
import { checkNames } from "./names.js";
import { rehearse } from "./rehearsal.js";

const TESTS_FOLDER = ".horde/tests";

export const testInput = z.strictObject({
  ...placeKeys,
  /** A case's file, or its name: the file's without `.toml`. The default is every case. */
  target: z.optional(z.string().check(z.minLength(1))),
});
export type TestInput = z.infer<typeof testInput>;

export interface FailedExpectation extends Omit<Comparison, "path" | "holds"> {
  line: number;
  column: number;
}

export interface CaseResult {
  name: string;
  file: string;
  description?: string;
  /** An invalid case did not run; the report's diagnostics say why. */
  outcome: "passed" | "failed" | "invalid";
  expectations: number;
  failures: FailedExpectation[];
  /** How each step ended. A skipped one has its reason as its state. */
  steps: { name: string; state: string; attempts: number; error: string | null }[];
}

export interface TestReport {
  ok: boolean;
  cases: CaseResult[];
  diagnostics: Diagnostic[];
}

const nameOf = (path: string): string => basename(path).replace(/\.toml$/i, "");

function caseFiles(repo: string, target: string | undefined): string[] {
  if (target !== undefined && /\/|\.toml$/i.test(target)) {
    const paths = [resolve(target), resolve(repo, target), resolve(repo, TESTS_FOLDER, target)];
    const path = paths.find((candidate) => existsSync(candidate));
    if (path === undefined)
      throw new Refusal(`there is no file ${target}`, "check the path, or give a test's name");
    return [path];
  }
  const files = tomlFiles(join(repo, TESTS_FOLDER));
  if (files.length === 0)
    throw new Refusal(
      `there are no tests in ${TESTS_FOLDER}`,
      `write ${TESTS_FOLDER}/NAME.toml with template = "NAME" and, under [expect], status = "succeeded"`,
    );
  const chosen = files.filter((file) => target === undefined || nameOf(file) === target);
  if (chosen.length > 0) return chosen;
  const names = files.map(nameOf);
  throw new Refusal(
    `there is no test ${quote(target!)}`,
    suggest(target!, names, `the tests are ${someOf(names)}`),
  );
}

async function runCase(project: Project, document: TomlDocument): Promise<CaseResult> {
  const { source } = document;
  const testCase = readTestCase(document);
  const about = { name: nameOf(source.file), file: source.file, description: testCase?.description };
  const graph = testCase && planOfCase(project, testCase, document);
  if (graph) checkNames(testCase, graph, document.report);
  if (!graph || document.problems.some(isError))
    return { ...about, outcome: "invalid", expectations: 0, failures: [], steps: [] };

  const rehearsal = rehearse(
    runGraphOf(graph.plan),
    project.settings,
    new Map(Object.entries(testCase.steps ?? {})),
  );
  const comparisons = compare(rehearsal, testCase.expect);
  const unmet = comparisons.filter(({ holds }) => !holds);
  const locate = unmet.length > 0 ? await source.locator() : undefined;
  const failures = unmet.map(({ path, holds: _, ...failure }) => {
    const { line, column } = locate!({ path });
    return { ...failure, line, column };
  });
  const steps = readingOrder(rehearsal.graph).flatMap((at) => {
    const step = rehearsal.graph.steps[at]!;
    const { status, reason, attempts } = rehearsal.state.steps[at]!;
    const error = attempts.at(-1)?.error ?? null;
    return isAction(step) ? { name: step.id, state: reason ?? status, attempts: attempts.length, error } : [];
  });
  return {
    ...about,
    outcome: failures.length > 0 ? "failed" : "passed",
    expectations: comparisons.length,
    failures: failures.sort((a, b) => a.line - b.line || a.column - b.column),
    steps,
  };
}

/** Runs test cases through the scheduler, with no agent, process, git or store. Faulty cases are returned, not thrown. */
export async function test(raw: TestInput = {}): Promise<TestReport> {
  const input = checkInput(testInput, raw);
  const project = new Project(placeOf(input));
  const { repo } = project.place;
  const cases: CaseResult[] = [];
  const problems: Problem[][] = [project.settingsProblems];
  for (const path of caseFiles(repo, input.target)) {
    const document = parseToml(displayPath(path, repo), readTextFile(path));
    cases.push(await runCase(project, document));
    problems.push(document.problems);
  }
  const ok = cases.every(({ outcome }) => outcome === "passed");
  return { ok, cases, diagnostics: await locateAll(problems.flat()) };
}
