import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { withoutBom } from "../formats/text-file.js";
import { contentHash } from "../plan/hash.js";
import { isWithin } from "../plan/paths.js";
import { isAction, type Plan } from "../plan/plan.js";
import { quote, Refusal } from "../plan/refusal.js";
import type { PinnedSkill, Settings } from "../settings/schema.js";

const MAIN_FILE = "SKILL.md";
const MOST_BYTES = 8 * 1024 * 1024;
const MOST_FILES = 500;

function descriptionOf(text: string): string {
  const lines = withoutBom(text).split(/\r?\n/);
  const stated = lines.map((line) => /^description:\s*["']?(.+?)["']?\s*$/.exec(line)?.[1]).find(Boolean);
  return (stated ?? lines.find((line) => /\p{L}/u.test(line)) ?? "").replace(/^#+\s*/, "").slice(0, 300);
}

function filesOf(name: string, configured: string, repo: string): Map<string, Buffer> {
  const folder = resolve(repo, configured);
  const refuse = (fault: string, hint: string): Refusal =>
    new Refusal(`the skill ${quote(name)} ${fault}`, hint);
  if (!existsSync(join(folder, MAIN_FILE)))
    throw refuse(`has no ${join(folder, MAIN_FILE)}`, "create it, or correct the folder under [skills]");
  if (isWithin(folder, repo) && !isWithin(realpathSync(folder), repo))
    throw refuse(
      "is a link that leaves the repository",
      "name its real folder under [skills] in your own settings",
    );
  // Links are left out: one could lead to any file of the user's.
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const paths = entries
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !/(^|\/)\./.test(path));
  if (!paths.includes(MAIN_FILE))
    throw refuse(`has a link for its ${MAIN_FILE}`, "put the file itself there");
  if (
    paths.length > MOST_FILES ||
    paths.reduce((bytes, path) => bytes + statSync(join(folder, path)).size, 0) > MOST_BYTES
  ) {
    throw refuse(
      `has more than ${MOST_FILES} files or 8 MiB`,
      "move what agents need not read out of its folder",
    );
  }
  return new Map(paths.map((path) => [path, readFileSync(join(folder, path))]));
}

/** Reads the skills that the plan's steps name. `contents` must go among the task's blobs. */
export function pinSkills(
  plan: Plan,
  settings: Settings,
  repo: string,
): { pinned: Record<string, PinnedSkill>; contents: Buffer[] } {
  const names = new Set(
    plan.steps.flatMap((step) =>
      isAction(step) ? ((step.do.with.skills as string[] | undefined) ?? []) : [],
    ),
  );
  const skills = [...names].map((name) => ({ name, files: filesOf(name, settings.skills![name]!, repo) }));
  const pinned = skills.map(({ name, files }) => [
    name,
    {
      description: descriptionOf(files.get(MAIN_FILE)!.toString()),
      files: Object.fromEntries([...files].map(([path, bytes]) => [path, contentHash(bytes)])),
    },
  ]);
  return { pinned: Object.fromEntries(pinned), contents: skills.flatMap(({ files }) => [...files.values()]) };
}
