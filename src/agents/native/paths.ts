import { lstatSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { quote, Refusal } from "../../plan/refusal.js";
import type { AgentRequest } from "../agent.js";

/** Also as a file system that ignores case, or joiners, would read it. */
const isGitFolder = (name: string): boolean => name.replace(/\p{Cf}/gu, "").toLowerCase() === ".git";

/** The path of a regular file in the worktree, or of none yet, normalised and relative to it. */
export function confined({ cwd }: Pick<AgentRequest, "cwd">, given: string): string {
  const refuse = (fault: string, hint: string): never => {
    throw new Refusal(`${quote(given)} ${fault}`, hint);
  };
  if (given.includes("\0")) refuse("has a NUL character", "leave it out");
  const path = relative(cwd, resolve(cwd, given));
  const names = path.split("/");
  if (names[0] === "..") refuse("is outside the worktree", "give a path inside it, relative to its root");
  if (names.some(isGitFolder)) refuse("is in .git", "work on the project's files; horde does the committing");
  let reached = cwd;
  for (const [at, name] of names.entries()) {
    reached = join(reached, name);
    const stats = lstatSync(reached, { throwIfNoEntry: false });
    if (!stats) break;
    if (stats.isSymbolicLink())
      refuse("is or crosses a symbolic link", "give the file's real path in the worktree");
    if (at < names.length - 1) {
      if (!stats.isDirectory())
        refuse(`has the file ${quote(name)} in place of a folder`, "choose another path");
    } else if (!stats.isFile()) refuse("is not a regular file", "name a file, not a folder");
  }
  return path;
}

/** The same, for a path that the step may change. */
export function writable(request: AgentRequest, given: string): string {
  const path = confined(request, given);
  const fault = request.writeFault(path);
  if (fault)
    throw new Refusal(
      `${quote(path)} may not be changed: ${fault}`,
      "nothing was written: keep to the scope, or ask for the path with claim_paths",
    );
  return path;
}
