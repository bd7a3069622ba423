/** The files that go into a prompt, and the one that takes the reply. */
import { isUtf8 } from "node:buffer";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isWithin } from "../../plan/paths.js";
import { failure, messageOf, quote } from "../../plan/refusal.js";

const MOST_BYTES = 16 * 2 ** 20;

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

async function matchesOf(pattern: string, folder: string): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  // Only `*`, `?` and `[...]` are special, as in a shell.
  const escaped = pattern.replace(/[(){}|+@]|^!/g, "\\$&");
  return (await glob(escaped, { cwd: folder, absolute: true, expandDirectories: false })).sort();
}

/** Each file under its name. `budget` is shared by all the files of one prompt. */
export async function filesFor(
  { files, optional }: { files: string; optional?: true },
  folder: string,
  budget = { used: 0 },
): Promise<string[]> {
  const isGlob = /[*?]/.test(files);
  const paths = isGlob ? await matchesOf(files, folder) : [resolve(folder, files)].filter(isFile);
  if (!isGlob && paths.length === 0 && existsSync(resolve(folder, files)))
    throw failure(
      `${quote(files)}, for its prompt, is not a file`,
      `for the files in a folder, write ${join(files, "*")}`,
    );
  if (!isGlob && !optional && paths.length === 0)
    throw failure(
      `the file ${quote(files)} for its prompt is not in ${folder}`,
      "correct the path, or see that a step before it writes the file",
    );
  return paths.map((path) => {
    const name = isWithin(path, folder) ? relative(folder, path) : path;
    budget.used += statSync(path).size;
    if (budget.used > MOST_BYTES)
      throw failure(
        `with ${quote(name)}, the files for its prompt pass 16 MiB`,
        "name fewer, and let the agent read the rest",
      );
    const bytes = readFileSync(path);
    if (!isUtf8(bytes))
      throw failure(`the file ${quote(name)} is not UTF-8 text`, "save it as UTF-8, or leave it out");
    return `[File: ${name}]\n${new TextDecoder().decode(bytes).replaceAll("\r\n", "\n")}`;
  });
}

/** Where a path that need not exist leads, once its links are followed. */
function destinationOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(destinationOf(dirname(path)), basename(path));
}

/** Throws a Refusal unless the file lies in the folder. */
export function outputPath(file: string, folder: string): string {
  const path = destinationOf(isAbsolute(file) ? file : join(folder, file));
  if (!isWithin(path, realpathSync(folder)))
    throw failure(
      `the output ${quote(file)} leads out of ${folder}`,
      "remove the link, or choose another file",
    );
  if (existsSync(path) && !isFile(path))
    throw failure(`the output ${quote(file)} is not a file`, "choose another path");
  return path;
}

/** By a rename, so that no reader sees half of it. */
export function writeOutput(file: string, folder: string, text: string, unique: string): void {
  const path = outputPath(file, folder);
  const draft = join(dirname(path), `.horde-${unique}`);
  try {
    mkdirSync(dirname(path), { recursive: true });
    rmSync(draft, { force: true });
    writeFileSync(draft, text, {
      flag: "wx",
      flush: true,
      mode: statSync(path, { throwIfNoEntry: false })?.mode,
    });
    renameSync(draft, path);
  } catch (error) {
    throw failure(
      `the output ${quote(file)} could not be written: ${messageOf(error)}`,
      "fix that and resume; the reply is kept, and is not asked for again",
    );
  }
}
