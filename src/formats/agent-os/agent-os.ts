import { isError } from "../../compiler/diagnostic.js";
import { literalOf, variable } from "../../plan/expr.js";
import { quote, Refusal } from "../../plan/refusal.js";
import type { YamlDocument } from "../yaml/document.js";
import { type Lowered, MOST_AT_ONCE, type WorkflowRequest } from "../yaml/lowering.js";
import type { Context } from "./calls.js";
import { workflowTools } from "./config.js";
import { checkSchemas } from "./output-schemas.js";
import { DEFAULTS } from "./schema.js";
import { lowerSteps } from "./steps.js";
import { checkTemplates } from "./template-checks.js";
import { type Locals, Texts } from "./texts.js";
import { namesIn, namesLeftBy, readWorkflow } from "./workflow.js";

export async function lower(
  { data, report, problems }: YamlDocument,
  request: WorkflowRequest,
): Promise<Lowered> {
  const [stray] = Object.keys(request.inputs);
  if (stray !== undefined)
    throw new Refusal(
      `an agent-os file takes its input as JSON, not as ${quote(stray)}`,
      `pass --args '{"name": "value"}'`,
    );
  const workflow = readWorkflow(data, report);
  const { name = request.stem, budget = {}, harness: { workspace } = {} } = workflow;
  const lowered = { name, version: 1, meaning: { ...workflow, name } };
  if (problems.some(isError)) return lowered;

  const given = ["input", ...(workspace ? ["workspace"] : [])];
  const context: Context = {
    ...request,
    report,
    texts: new Texts(new Set([...given, ...namesIn(workflow.steps)]), report),
    workflowTools: await workflowTools(request.roots),
    turnTokens: budget.max_per_turn,
    schemas: [],
  };
  const locals: Locals = workspace ? { code_root: variable("workspace", "path") } : {};
  const steps = lowerSteps(workflow.steps, { path: ["steps"], locals, sessions: "" }, context);
  await checkTemplates(context.texts, report);
  await checkSchemas(context.schemas, report);
  const seen = new Set<string>();
  const twice = steps.find(({ id }) => seen.size === seen.add(id).size);
  if (twice && !problems.some(isError))
    report(
      { path: ["steps"], key: true },
      {
        code: "duplicate-step",
        message: `${quote(twice.id)} is also the name of a part of another step`,
        hint: "rename it",
      },
    );
  const { repo, base, cleanup } = DEFAULTS;
  return {
    ...lowered,
    plan: {
      inputs: {},
      variables: { input: literalOf(request.args ?? {}) },
      outputs: Object.fromEntries(
        [...given, ...namesLeftBy(workflow.steps)].map((each) => [each, variable(each)]),
      ),
      folder: ".",
      workspace: workspace && {
        repo,
        base,
        cleanup: cleanup as "on_success",
        ...workspace,
        branch: "harness/",
      },
      onFailure: "stop",
      slots: MOST_AT_ONCE,
      deadline: workflow.timeout_secs,
      budget: budget.max_total === undefined ? undefined : { tokens: budget.max_total },
      overrun: "fail",
      tokensPerMinute: budget.max_per_minute,
      steps,
    },
  };
}
