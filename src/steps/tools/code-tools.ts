/** The built-in tools. None reaches a file outside the task's folder. */
import { isUtf8 } from "node:buffer";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { confined } from "../../agents/native/paths.js";
import { asText } from "../../plan/expr.js";
import type { Json } from "../../plan/plan.js";
import { failure, quote } from "../../plan/refusal.js";
import { CODE_TOOLS, type CodeTool } from "../../plan/tools.js";
import { OUTPUT_LIMIT } from "../../process/capture.js";
import type { Env } from "../../process/environment.js";
import type { Attempt } from "../context.js";
import type { ToolOutcome } from "./outcome.js";
import { runToolProgram } from "./program.js";

interface Call {
  attempt: Attempt;
  cwd: string;
  env: Env;
  /** In the order of `CODE_TOOLS`. */
  values: (Json | undefined)[];
}

const fileOf = ({ cwd, values }: Call): string => confined({ cwd }, asText(values[0]!));

function read(call: Call): string {
  const name = fileOf(call);
  const stats = statSync(join(call.cwd, name), { throwIfNoEntry: false });
  if (!stats) throw failure(`${quote(name)} does not exist`, `check that it lies in ${call.cwd}`);
  if (stats.size > OUTPUT_LIMIT) throw failure(`${quote(name)} is larger than 8 MiB`, "use grep on it");
  const bytes = readFileSync(join(call.cwd, name));
  if (!isUtf8(bytes)) throw failure(`${quote(name)} is not UTF-8 text`, "save it as UTF-8");
  return bytes.toString();
}

function write(call: Call, text: string): ToolOutcome {
  const path = fileOf(call);
  mkdirSync(dirname(join(call.cwd, path)), { recursive: true });
  writeFileSync(join(call.cwd, path), text);
  return { content: "", data: { path } };
}

function edit(call: Call): ToolOutcome {
  const [, old, replacement, all] = call.values.map((value) => asText(value ?? ""));
  const parts = read(call).split(old!);
  if (old === "" || parts.length === 1)
    throw failure(`${quote(fileOf(call))} does not hold ${quote(old!)}`, "give text that is there");
  if (parts.length > 2 && all !== "true")
    throw failure(
      `${quote(old!)} stands ${parts.length - 1} times in ${quote(fileOf(call))}`,
      "give more of the text, or set replace_all",
    );
  return write(call, parts.join(replacement));
}

function placeOf(cwd: string, given: Json | undefined): string {
  const path = relative(cwd, resolve(cwd, asText(given ?? "."))) || ".";
  // Judged as the folder of a file, so that it may be a folder itself.
  const stats = statSync(join(cwd, path), { throwIfNoEntry: false });
  confined({ cwd }, stats?.isDirectory() ? join(path, ".horde-probe") : path);
  if (!stats) throw failure(`${quote(path)} does not exist`, `check that it lies in ${cwd}`);
  return path;
}

async function list({ cwd, values: [path, pattern = "**"] }: Call): Promise<ToolOutcome> {
  const { glob } = await import("tinyglobby");
  const folder = placeOf(cwd, path);
  if (/^\/|\.\./.test(asText(pattern)))
    throw failure(`the pattern ${quote(asText(pattern))} leads out of its folder`, "give the folder as path");
  const options = {
    cwd: join(cwd, folder),
    dot: true,
    followSymbolicLinks: false,
    ignore: ["**/.git", "**/node_modules"],
  };
  const files = await glob(asText(pattern), options);
  return { content: "", data: files.map((file) => join(folder, file)).sort() };
}

async function grep({ attempt, cwd, env, values: [pattern, path] }: Call): Promise<ToolOutcome> {
  const script = 'grep -rHInE --exclude-dir=.git --exclude-dir=node_modules -e "$1" -- "$2"; test $? -le 1';
  const argv = ["sh", "-c", script, "grep", asText(pattern!), placeOf(cwd, path)];
  const outcome = await runToolProgram(attempt, { argv, cwd, env });
  return { ...outcome, content: outcome.content.replace(/^\.\//gm, "") };
}

const RUN: Record<CodeTool, (call: Call) => ToolOutcome | Promise<ToolOutcome>> = {
  read_file: (call) => ({ content: read(call).replace(/^\uFEFF/, "") }),
  write_file: (call) => write(call, asText(call.values[1]!)),
  edit_file: edit,
  list_files: list,
  grep,
  run_command({ attempt, cwd, env, values: [command] }) {
    const argv = Array.isArray(command) ? command.map(asText) : ["sh", "-c", asText(command!)];
    return runToolProgram(attempt, { argv, cwd, env });
  },
};

/** Throws a Refusal, having changed nothing. */
export async function runCodeTool(tool: CodeTool, call: Omit<Call, "values">): Promise<ToolOutcome> {
  const { args = {} } = call.attempt.action;
  const values = CODE_TOOLS[tool].map((spellings: string[]) =>
    spellings.map((name) => args[name.replace("?", "")]).find((value) => value !== undefined),
  );
  return RUN[tool]({ ...call, values });
}
