import { Refusal } from "../../plan/refusal.js";
import type { AgentRequest } from "../agent.js";
import { git } from "./git.js";
import { writable } from "./paths.js";
import type { WorktreeTool } from "./tool.js";

const LARGEST_PATCH = 2 ** 20;
/** No line of a hunk starts with a letter, so these are headers. */
const MODE = /(?<=^|\n)(?:(?:old|new|new file|deleted file) mode|index [^ \n]*) ([^\n]*)/g;
const FILE_MODES = ["100644", "100755"];

/**
 * Models miscount a hunk's lines, and git drops those past the count. It can count them itself,
 * unless only the counts tell where the next file starts.
 */
function canRecount(patch: string): boolean {
  const count = (pattern: RegExp): number => patch.match(pattern)?.length ?? 0;
  return count(/^\+\+\+ /gm) <= Math.max(1, count(/^diff --git /gm));
}

async function apply(request: AgentRequest, patch: string, ...options: string[]): Promise<string> {
  const recount = canRecount(patch) ? ["--recount"] : [];
  const ended = await git(request, ["apply", "--whitespace=nowarn", ...recount, ...options], patch);
  if (!ended.failed) return ended.stdout;
  throw new Refusal(
    `the patch does not apply: ${ended.stderr || ended.shortMessage}`,
    "read the files again, and send a git diff with a/ and b/ paths and three lines of exact context",
  );
}

/** As git itself reads them. It lists a rename's source only in reverse. */
async function pathsOf(request: AgentRequest, patch: string): Promise<string[]> {
  const forward = await apply(request, patch, "--numstat", "-z");
  const reverse = await apply(request, patch, "--numstat", "-z", "--reverse");
  const records = (forward + reverse).split("\0").filter(Boolean);
  return [...new Set(records.map((record) => record.replace(/^\S+\t\S+\t/, "")))];
}

export const patchTool: WorktreeTool<{ patch: string }> = {
  description: "Applies a git diff of up to 1 MiB to files in the step's scope, wholly or not at all.",
  parameters: { patch: { type: "string", description: "As `git diff` prints it" } },
  async run(input, request) {
    if (Buffer.byteLength(input.patch) > LARGEST_PATCH)
      throw new Refusal("the patch is larger than 1 MiB", "send it in parts");
    const patch = input.patch.endsWith("\n") ? input.patch : `${input.patch}\n`;
    if ([...patch.matchAll(MODE)].some(([, mode]) => !FILE_MODES.includes(mode!.trim())))
      throw new Refusal(
        "the patch has a symbolic link, a submodule or an unknown mode",
        `patch only regular files, of mode ${FILE_MODES.join(" or ")}`,
      );
    const applied = (await pathsOf(request, patch)).map((path) => writable(request, path));
    await apply(request, patch);
    return { applied };
  },
};
