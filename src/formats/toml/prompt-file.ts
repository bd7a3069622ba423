import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import type { Finding, KeyPath, Report, Source } from "../../compiler/diagnostic.js";
import { isWithin } from "../../plan/paths.js";
import { quote } from "../../plan/refusal.js";
import { displayPath, LARGEST_FILE, readTextFile, sourceOf, withoutBom } from "../text-file.js";

interface Prompt {
  text: string;
  source: Source;
}

/** Reads an `instructions_file`, or reports at `path` why it cannot. */
export type PromptReader = (file: string, path: KeyPath) => Prompt | undefined;

const TOO_MUCH: Finding = {
  code: "too-large",
  message: "counting each use, the template's prompt files hold more than 64 MB",
  hint: "tell the agents to read the file, rather than copying it into each step",
};

const invalid = (message: string, hint: string): Finding => ({ code: "invalid-value", message, hint });

/** A prompt becomes part of the plan, which is stored and shown, so it may not be any file on the machine. */
function readPrompt(file: string, folder: string, repo: string): Prompt | Finding {
  const full = resolve(folder, file);
  if (isAbsolute(file))
    return invalid(`${quote(file)} is an absolute path`, "write it relative to the template");
  if (!existsSync(full))
    return invalid(`there is no file ${displayPath(full, repo)}`, "write its path relative to the template");
  if (![repo, folder].some((root) => isWithin(realpathSync(full), realpathSync(root)))) {
    return invalid(
      `${quote(file)} lies outside the repository and the template's folder`,
      "copy it next to the template",
    );
  }
  const { text, fault } = readTextFile(full);
  if (fault) return { code: fault.code, message: `${file}: ${fault.message}`, hint: fault.hint };
  if (text.trim() === "") return invalid(`${quote(file)} is empty`, "write the step's instructions into it");
  return { text: withoutBom(text), source: sourceOf(displayPath(full, repo), text) };
}

/** Many steps may share one file, which is read once. */
export function promptReader(templatePath: string, repo: string, report: Report): PromptReader {
  const known = new Map<string, Prompt | Finding>();
  let room = LARGEST_FILE;
  return (file, path) => {
    if (room < 0) return undefined;
    if (!known.has(file)) known.set(file, readPrompt(file, dirname(templatePath), repo));
    const prompt = known.get(file)!;
    if ("code" in prompt) return void report({ path }, prompt);
    room -= prompt.text.length;
    return room < 0 ? void report({ path }, TOO_MUCH) : prompt;
  };
}
