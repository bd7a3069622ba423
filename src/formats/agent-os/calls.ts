/** What an agent or a tool is given. */

import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import { unknownRole } from "../../compiler/roles.js";
import { keepValuesAsData } from "../../compiler/shell/argv.js";
import type { Text } from "../../compiler/unit.js";
import { literalOf } from "../../plan/expr.js";
import { suggest } from "../../plan/nearest.js";
import type { Expr, Json } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { CODE_TOOLS, type CodeTool, isCodeTool } from "../../plan/tools.js";
import { missingKey, unknownKey } from "../findings.js";
import { given, op } from "../yaml/lowering.js";
import type { WrittenSchema } from "./output-schemas.js";
import { isTemplate, type Locals, type Texts } from "./texts.js";

export interface Context {
  texts: Texts;
  report: Report;
  roles: readonly string[];
  /** Those that settings define. */
  tools: readonly string[];
  workflowTools: Map<string, string>;
  turnTokens?: number;
  /** To be checked once all are known, since that takes a library. */
  schemas: WrittenSchema[];
}

type Args = Record<string, Json>;

const VALUE = /(\{\{(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?!\}\})[^"'])*\}\})/s;

/** A shell line whose values reach the shell in variables. A line that is one value is the author's wish to run that. */
function commandOf(command: Json, path: KeyPath, locals: Locals, { texts, report }: Context): Expr {
  const words = typeof command === "string" ? ["sh", "-c", command] : command;
  const isLone =
    typeof command === "string" &&
    command.trim().split(VALUE).filter(Boolean).length === 1 &&
    !command.includes("{%");
  if (isLone || !Array.isArray(words) || !words.every((word) => typeof word === "string"))
    return texts.value(command, path, locals);
  const hint = "give the command as a list of arguments, and let the program read the value from one of them";
  const split = (word: string): Text => {
    if (!isTemplate(word)) return word;
    // Blocks may choose between the author's own words. With values among them, the word is one value.
    if (/\{[%#]/.test(word)) return word.includes("{{") ? { parts: [{ input: word }] } : word;
    return { parts: word.split(VALUE).map((part, index) => (index % 2 === 1 ? { input: part } : part)) };
  };
  const written = words.map(split);
  const argv = keepValuesAsData(written, (_, finding) => report({ path }, { ...finding, hint }));
  if (argv !== written && words.some((word) => /\{[%#]/.test(word) && word.includes("{{")))
    report(
      { path },
      {
        code: "unsafe-substitution",
        message: "in a shell line with {% blocks %}, a value could be run as code",
        hint: "write the choice inside the value, as in {{ a if b else c }}",
      },
    );
  return argv.map((word) =>
    typeof word === "string"
      ? isTemplate(word) && words.includes(word)
        ? texts.text(word, path, locals)
        : word
      : op(
          "text",
          ...word.parts.map((part) =>
            typeof part === "string" ? part : texts.text((part as { input: string }).input, path, locals),
          ),
        ),
  );
}

function checkArguments(wanted: string[][], args: Args, path: KeyPath, report: Report): void {
  const known = wanted.flat().map((name) => name.replace("?", ""));
  for (const key of Object.keys(args).filter((name) => !known.includes(name)))
    report({ path: [...path, key], key: true }, unknownKey(key, known));
  for (const spellings of wanted.filter(
    (names) => !names[0]!.endsWith("?") && !names.some((name) => name in args),
  ))
    report({ path }, missingKey(spellings[0]!, "add it to args"));
}

/** `path` leads to the mapping that has `tool` and `args`. */
export function toolCall(
  { tool, args = {} }: { tool?: string; args?: Args },
  path: KeyPath,
  locals: Locals,
  context: Context,
): Record<string, Expr> {
  const { texts, tools, workflowTools, report } = context;
  const argsPath = [...path, "args"];
  const isConfigured = tools.includes(tool!);
  const starts = isConfigured ? undefined : workflowTools.get(tool!);
  const builtin = !isConfigured && starts === undefined && isCodeTool(tool!) ? (tool as CodeTool) : undefined;
  if (builtin) checkArguments(CODE_TOOLS[builtin], args, argsPath, report);
  else if (starts !== undefined)
    checkArguments([[starts ? "workflow?" : "workflow"], ["input?"]], args, argsPath, report);
  else if (!isConfigured) {
    const hint = suggest(
      tool!,
      [...tools, ...Object.keys(CODE_TOOLS), ...workflowTools.keys()],
      `add [tools.${tool}] with a command to your settings`,
    );
    report(
      { path: [...path, "tool"] },
      { code: "invalid-value", message: `no tool is named ${quote(tool!)}`, hint },
    );
  }
  const valueFor = (key: string, value: Json): Expr =>
    builtin === "run_command"
      ? commandOf(value, [...argsPath, key], locals, context)
      : texts.value(value, [...argsPath, key], locals);
  return given({
    tool,
    starts,
    args: {
      map: Object.fromEntries(Object.entries(args).map(([key, value]) => [key, valueFor(key, value)])),
    },
  });
}

export function agentCall(
  { template: role, prompt, output_schema }: { template?: string; prompt?: string; output_schema?: Args },
  path: KeyPath,
  locals: Locals,
  context: Context,
): Record<string, Expr> {
  if (!context.roles.includes(role!))
    context.report({ path: [...path, "template"] }, unknownRole(role!, context.roles));
  // Claude Code refuses a schema that names a later draft.
  const { $schema: _, ...schema } = output_schema ?? {};
  if (output_schema) context.schemas.push({ schema, path: [...path, "output_schema"] });
  return given({
    role,
    prompt: [context.texts.text(prompt!, [...path, "prompt"], locals)],
    schema: output_schema && literalOf(schema),
    max_turn_tokens: context.turnTokens,
  });
}
