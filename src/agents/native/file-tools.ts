import { isUtf8 } from "node:buffer";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { quote, Refusal } from "../../plan/refusal.js";
import { confined, writable } from "./paths.js";
import type { WorktreeTool } from "./tool.js";

const LARGEST_READ = 2 ** 20;
const PATH = { type: "string", description: "Relative to the worktree" };

export const readFileTool: WorktreeTool<{ path: string }> = {
  description: "Reads a UTF-8 file of up to 1 MiB.",
  parameters: { path: PATH },
  run({ path }, request) {
    const file = join(request.cwd, confined(request, path));
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) throw new Refusal(`${quote(path)} does not exist`, "check its name and folder");
    if (stats.size > LARGEST_READ)
      throw new Refusal(`${quote(path)} is larger than 1 MiB`, "search it for the lines that you need");
    const bytes = readFileSync(file);
    if (!isUtf8(bytes)) throw new Refusal(`${quote(path)} is not UTF-8 text`, "read only text files");
    return { content: bytes.toString() };
  },
};

export const writeFileTool: WorktreeTool<{ path: string; content: string }> = {
  description: "Creates or replaces a whole file in the step's scope, with any folders that it needs.",
  parameters: { path: PATH, content: { type: "string" } },
  run({ path, content }, request) {
    const written = writable(request, path);
    const file = join(request.cwd, written);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return { written };
  },
};
