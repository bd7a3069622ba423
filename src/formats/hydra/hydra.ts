import { posix } from "node:path";
import { isError, type Report } from "../../compiler/diagnostic.js";
import { suggest } from "../../plan/nearest.js";
import { isWithin } from "../../plan/paths.js";
import { quote, Refusal } from "../../plan/refusal.js";
import type { YamlDocument } from "../yaml/document.js";
import { type Lowered, MOST_AT_ONCE, type WorkflowRequest } from "../yaml/lowering.js";
import { Dependencies } from "./dependencies.js";
import { Inputs } from "./inputs.js";
import { meaningOf, type Pipeline, pathOf, readPipeline, type StepSpec } from "./pipeline.js";
import { lowerVersion1 } from "./version-1.js";
import { lowerVersion2 } from "./version-2.js";
import { readCondition } from "./when.js";

export { view } from "./run-folder.js";

const USUAL_TOOLS =
  "Read Edit Write Bash Glob Grep WebFetch WebSearch Task NotebookEdit TodoWrite MultiEdit".split(" ");

function checkStep(step: StepSpec, workdir: string, report: Report): void {
  const { output, resume } = step;
  const path = output && posix.normalize(output);
  const isInside = path?.startsWith("/")
    ? workdir.startsWith("/") && isWithin(path, posix.resolve(workdir))
    : !/^\.\.(\/|$)/.test(path ?? "");
  if (output !== undefined && (!isInside || /^\.?$|\/$|\0/.test(path!)))
    report(
      { path: pathOf(step, "output") },
      {
        code: "invalid-value",
        message: `the output ${quote(output)} is not a file inside the working directory`,
        hint: "write it relative to workdir, without .., or move workdir up",
      },
    );
  for (const key of ["compact_before_resume", "fork"] as const) {
    if (step[key] && resume === undefined)
      report(
        { path: pathOf(step, key), key: true },
        {
          severity: "warning",
          code: "misplaced-key",
          message: `${key} has no effect without resume`,
          hint: "add resume, or remove it",
        },
      );
  }
  step.allowed_tools.forEach((rule, index) => {
    const tool = rule.replace(/\(.*/s, "");
    const hint = USUAL_TOOLS.includes(tool) || tool.startsWith("mcp__") ? "" : suggest(tool, USUAL_TOOLS, "");
    if (hint)
      report(
        { path: pathOf(step, "allowed_tools", index) },
        {
          severity: "warning",
          code: "invalid-value",
          message: `${quote(tool)} may be no tool of Claude Code`,
          hint,
        },
      );
  });
}

function withInputs(written: Pipeline, inputs: Inputs): Pipeline {
  const top = (key: "workdir" | "system_prompt" | "user_preamble"): string | undefined =>
    written[key] && inputs.fill(written[key], [key]);
  const steps = written.steps.map((step): StepSpec => {
    const { prompt, output, inject, check, verdict } = step;
    return {
      ...step,
      prompt: inputs.fill(prompt, pathOf(step, "prompt")),
      output: output && inputs.fill(output, pathOf(step, "output")),
      inject: inject.map((file, index) => inputs.fillIn2(file, pathOf(step, "inject", index))),
      check: check && {
        ...check,
        prompt: check.prompt && inputs.fillIn2(check.prompt, pathOf(step, "check", "prompt")),
      },
      verdict: verdict && {
        ...verdict,
        prompt: verdict.prompt && inputs.fill(verdict.prompt, pathOf(step, "verdict", "prompt")),
      },
    };
  });
  return {
    ...written,
    workdir: top("workdir"),
    system_prompt: top("system_prompt"),
    user_preamble: top("user_preamble"),
    steps,
  };
}

export function lower(document: YamlDocument, request: WorkflowRequest): Lowered {
  if (request.args !== undefined)
    throw new Refusal("a Hydra file takes no --args", "pass its inputs as --var NAME=VALUE");
  const { report, problems } = document;
  const hasErrors = (): boolean => problems.some(isError);
  const written = readPipeline(document);
  const { name = request.stem, version } = written;
  const lowered = { name, version, meaning: meaningOf({ ...written, name }) };
  // A step or a loop that could not be read would make every mention of it look wrong.
  const isDamaged =
    written.steps.length !== (document.data!.steps as unknown[] | undefined)?.length ||
    written.loops.some((loop) => !(loop?.id && loop.body && loop.max_rounds && loop.until !== undefined));
  if (isDamaged) return lowered;

  const inputs = new Inputs(written, request.inputs, report);
  const pipeline = withInputs(written, inputs);
  const folder = posix.normalize(pipeline.workdir || ".").replace(/(?<=.)\/$/, "");
  if (/^~(\/|$)/.test(pipeline.workdir ?? ""))
    report(
      { path: ["workdir"] },
      {
        severity: "warning",
        code: "invalid-value",
        message: "this is a folder named ~, and not your home",
        hint: "write the path out",
      },
    );
  for (const step of pipeline.steps) checkStep(step, folder, report);
  const dependencies = new Dependencies(pipeline, report);
  const conditions = { version, inputs, steps: dependencies.byId, report };
  const isWanted = new Map(
    pipeline.steps.map((step) => [step, readCondition(step.when ?? true, pathOf(step, "when"), conditions)]),
  );
  const untils = pipeline.loops.map(({ until }, index) =>
    readCondition(until, ["loops", index, "until"], conditions),
  );
  inputs.checkGiven();
  const context = { pipeline, dependencies, report };
  const steps =
    version === 1 ? lowerVersion1(context, isWanted, hasErrors) : lowerVersion2(context, isWanted, untils);
  if (!steps) return lowered;
  const onFailure = version === 1 ? "stop" : "cancel";
  return {
    ...lowered,
    plan: {
      inputs: Object.fromEntries(inputs.values),
      outputs: {},
      folder,
      onFailure,
      slots: MOST_AT_ONCE,
      steps,
    },
  };
}
