import { Refusal } from "../../plan/refusal.js";
import { shortened } from "../failure.js";
import { git } from "./git.js";
import type { WorktreeTool } from "./tool.js";

const MOST_PER_FILE = 50;
const MOST_CHARACTERS = 32_000;
/** Else one minified file would fill the result. */
const LONGEST_LINE = 1000;

const GREP = `grep --no-index --exclude-standard -I --line-number --no-column --no-color --max-count=${MOST_PER_FILE}`;

export const searchTool: WorktreeTool<{ pattern: string }> = {
  description: `Searches the text files that git does not ignore. Returns path:line:text, up to ${MOST_PER_FILE} lines a file.`,
  parameters: { pattern: { type: "string", description: "A Perl-style regular expression" } },
  async run({ pattern }, request) {
    const grep = (syntax: string) => git(request, [...GREP.split(" "), syntax, "-e", pattern]);
    let found = await grep("--perl-regexp");
    if (found.stderr.includes("USE_LIBPCRE")) found = await grep("--extended-regexp");
    if (found.failed && found.exitCode !== 1 && !found.isMaxBuffer)
      throw new Refusal(`the search failed: ${found.stderr || found.shortMessage}`, "correct the pattern");
    // Masked before the cuts, which could leave half a secret.
    const lines = request.runner.masker.text(found.stdout).split("\n");
    const matches = lines.map((line) => shortened(line, LONGEST_LINE)).join("\n");
    const truncated = found.isMaxBuffer || matches.length > MOST_CHARACTERS;
    return { matches: matches.slice(0, MOST_CHARACTERS), ...(truncated && { truncated }) };
  },
};
