import type { Problem } from "../../compiler/diagnostic.js";
import { unknownTemplate } from "../../compiler/inclusions.js";
import { OBJECTIVE } from "../../compiler/template.js";
import type { TomlDocument } from "../../formats/toml/document.js";
import type { TestCase } from "../../formats/toml/test-case.js";
import { graphOf, type PlanGraph } from "../../plan/graph.js";
import { Refusal } from "../../plan/refusal.js";
import type { Project } from "../project.js";
import { inputsOf } from "../values.js";

/** The compiler blames the template for inputs that do not fit it, and names flags. Here the case gave them. */
function inCase(problem: Problem, { source }: TomlDocument, given: string[]): Problem {
  const name = String(problem.site.path[1]);
  if (problem.code === "missing-input") {
    const hint = name === OBJECTIVE ? 'add objective = "what to do"' : `add ${name} = "VALUE" under [inputs]`;
    return { ...problem, source, site: { path: ["template"] }, hint };
  }
  if (problem.code !== "unknown-input") return problem;
  const unknown = given.find((each) => problem.message.endsWith(JSON.stringify(each)));
  return unknown === undefined
    ? problem
    : { ...problem, source, site: { path: ["inputs", unknown], key: true } };
}

/** Compiles a case's template with its inputs. What stands in the way joins the document's problems. */
export function planOfCase(
  project: Project,
  testCase: TestCase,
  document: TomlDocument,
): PlanGraph | undefined {
  if (project.workflowAt(testCase.template)) {
    const hint = 'run the file with a provider of kind "command" that stands in for the model';
    document.report(
      { path: ["template"] },
      { code: "invalid-value", message: "a case can test only a TOML template", hint },
    );
    return undefined;
  }
  const root = project.find(testCase.template);
  if (!root) {
    document.report({ path: ["template"] }, unknownTemplate(testCase.template, project.catalog));
    return undefined;
  }
  let inputs: Record<string, string>;
  try {
    inputs = inputsOf(testCase);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const hint = `give it once, as objective = "what to do"`;
    document.report({ path: ["objective"] }, { code: "invalid-value", message: error.message, hint });
    return undefined;
  }
  const { pinned, problems } = project.compile(root, testCase.template, inputs);
  for (const problem of problems) {
    const isAboutInputs = problem.source === root.template?.source && problem.site.path[0] === "inputs";
    document.problems.push(isAboutInputs ? inCase(problem, document, Object.keys(inputs)) : problem);
  }
  return pinned && graphOf(pinned.plan);
}
