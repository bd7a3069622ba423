/** One step as an agent step of the plan, apart from when it runs. */
import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import type { ReplyCheck } from "../../plan/action.js";
import { INTERNAL, literalOf, variable } from "../../plan/expr.js";
import type { ActionStep, Expr, Json } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { given, op, outputOf } from "../yaml/lowering.js";
import { type Dependencies, isGlob } from "./dependencies.js";
import { BadPattern, translatePattern } from "./pattern.js";
import { type Pipeline, pathOf, type StepSpec } from "./pipeline.js";

const ROLE = "claude";

export interface Context {
  /** With its inputs filled in. */
  pipeline: Pipeline;
  dependencies: Dependencies;
  report: Report;
}

function contractOf({ output }: StepSpec, version: number): string[] {
  if (output === undefined) return [];
  const file = version === 1 ? `the file ${output}` : "a file";
  return [
    `[Output contract]\nYour final reply is saved, exactly as you give it, as ${file}, and later steps read it. So reply with the content of that file and nothing else: no greeting, no account of your work, no fence around it.`,
  ];
}

const verdictNote = (values: string[]): string =>
  `[Verdict]\nEnd with a line that holds exactly one of these words: ${values.join(", ")}`;

function patternsOf(step: StepSpec, report: Report): ReplyCheck["patterns"] {
  const { success_pattern, routes = [] } = step.check!;
  const written: [string, KeyPath][] =
    success_pattern === undefined
      ? routes.map(({ match }, index) => [match, ["routes", index, "match"]])
      : [[success_pattern, ["success_pattern"]]];
  return written.flatMap(([text, path]) => {
    try {
      return translatePattern(text);
    } catch (error) {
      if (!(error instanceof BadPattern)) throw error;
      const message = `${quote(text)} is not a pattern: ${error.message}`;
      report(
        { path: pathOf(step, "check", ...path) },
        {
          code: "invalid-value",
          message,
          hint: "write it as for Python's re; a backslash makes a sign plain text",
        },
      );
      return [];
    }
  });
}

/** Reports what is wrong with it. */
export function checkOf(step: StepSpec, report: Report): ReplyCheck | undefined {
  const { check, verdict } = step;
  if (verdict) {
    if (new Set(verdict.values.map((value) => value.toLowerCase())).size < verdict.values.length)
      report(
        { path: pathOf(step, "verdict") },
        {
          code: "invalid-value",
          message: "two verdicts are the same word",
          hint: "remove one; case does not matter",
        },
      );
    return {
      in: "last_line",
      words: verdict.values,
      ...(verdict.prompt && { prompt: `${verdict.prompt}\n\n${verdictNote(verdict.values)}` }),
    };
  }
  if (!check) return undefined;
  if ((check.success_pattern === undefined) === (check.routes === undefined))
    report(
      { path: pathOf(step, "check"), key: true },
      {
        code: check.routes ? "misplaced-key" : "missing-key",
        message: `a check takes success_pattern or routes, and this has ${check.routes ? "both" : "neither"}`,
        hint: "give it exactly one",
      },
    );
  return {
    in: check.routes ? "reply" : "last_line",
    patterns: patternsOf(step, report),
    ...(check.prompt && { prompt: check.prompt }),
  };
}

const conversationIn = (session: StepSpec): string => `${INTERNAL}session:${session.id}`;

/** A step that may be skipped has a variable of its own, which follows the conversation once that step has run. */
function conversationsAfter(step: StepSpec, id: string, dependencies: Dependencies): Record<string, Expr> {
  const session = dependencies.sessionOf(step);
  const latest = outputOf(id, "conversation");
  const set: Record<string, Expr> = { [conversationIn(session)]: latest };
  for (const other of dependencies.skippableIn(session))
    set[conversationIn(other)] =
      other === step ? latest : op("case", variable(conversationIn(other)), latest, null);
  return set;
}

function conversationOf(target: StepSpec, dependencies: Dependencies): Expr {
  const session = dependencies.sessionOf(target);
  return variable(conversationIn(dependencies.skippableIn(session).includes(target) ? target : session));
}

/** `mayLack` says whether it can do without a file that it injects. */
export function actionOf(
  step: StepSpec,
  id: string,
  { pipeline, dependencies, report }: Context,
  mayLack: (file: string) => boolean,
): ActionStep {
  const { user_preamble, system_prompt, mcp_servers, version } = pipeline;
  const { resume, verdict, retry_inject } = step;
  const prompt: Json[] = [
    ...(user_preamble ? [user_preamble] : []),
    ...(retry_inject ? [{ feedback: retry_inject === "last_output" ? "result" : "check" }] : []),
    ...step.inject.map(
      (files): Json => (!isGlob(files) && mayLack(files) ? { files, optional: true } : { files }),
    ),
    step.prompt,
    ...contractOf(step, version),
    ...(verdict && !verdict.prompt ? [verdictNote(verdict.values)] : []),
  ];
  const session = dependencies.sessionOf(step);
  const target = resume === undefined ? undefined : dependencies.byId.get(resume);
  const check = checkOf(step, report);
  return {
    id,
    name: step.id,
    attempts: step.retry > 0 ? step.retry + 1 : undefined,
    timeout: step.timeout ?? 0,
    locks: target && !step.fork ? [`session:${session.id}`] : undefined,
    set: conversationsAfter(step, id, dependencies),
    do: {
      kind: "agent",
      with: given({
        role: ROLE,
        prompt: literalOf(prompt),
        system_prompt: system_prompt || undefined,
        model: step.model,
        max_turns: step.max_turns,
        allowed_tools: step.allowed_tools,
        mcp_servers: mcp_servers && Object.keys(mcp_servers).length > 0 ? literalOf(mcp_servers) : undefined,
        output: step.output,
        check: check && literalOf(check as unknown as Json),
        session: session.id,
        continues: target && conversationOf(target, dependencies),
        must_continue:
          target && version === 2 ? `it resumes ${quote(target.id)}, which was skipped` : undefined,
        compact_above: target && step.compact_before_resume,
      }),
    },
  };
}
