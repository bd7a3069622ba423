/** What steps can store and look up: artifacts and pinned skills. */

import { suggest } from "../../plan/nearest.js";
import { normalizePath } from "../../plan/paths.js";
import type { ActionStep, Json } from "../../plan/plan.js";
import { quote, Refusal, someOf } from "../../plan/refusal.js";
import type { WorkerInput } from "../../plan/worker-operations.js";
import type { TaskState } from "../../scheduler/state.js";
import type { Desk } from "../desk.js";

const LARGEST_TEXT = 8 * 1024 * 1024;

export function putArtifact(desk: Desk, step: string, { name, content }: WorkerInput<"put_artifact">): Json {
  if (Buffer.byteLength(content) > LARGEST_TEXT)
    throw new Refusal(
      "the content is larger than 8 MiB",
      "write it to a file that the step lists in artifacts",
    );
  const hash = desk.context.blobs.put(content);
  desk.note({ kind: "artifact.stored", step, name, hash });
  return { name, hash };
}

export function findArtifact(
  state: TaskState,
  { name, hash }: WorkerInput<"get_artifact">,
): { name: string; hash: string } {
  if (name === undefined && hash === undefined)
    throw new Refusal("get_artifact needs a name or a hash", "give one");
  const files = state.steps
    .flatMap(({ attempts }) => Object.entries(attempts.at(-1)?.artifacts ?? {}))
    .map(([path, blob]) => ({ name: path, hash: blob }));
  const all = [...files, ...state.artifacts];
  const found = all.findLast(
    (each) =>
      (name ?? each.name) === each.name &&
      (hash === undefined || each.hash.endsWith(hash.replace(/^(sha256)?:?/, ":"))),
  );
  if (!found)
    throw new Refusal(
      `this task has no artifact ${quote(name ?? hash!)}`,
      suggest(
        name ?? "",
        all.map((each) => each.name),
        `it has ${someOf(all.map((each) => each.name)) || "none"}`,
      ),
    );
  return found;
}

export function getArtifact({ state, context }: Desk, wanted: WorkerInput<"get_artifact">): Json {
  const found = findArtifact(state, wanted);
  return { ...found, content: textOf(context.blobs.get(found.hash), found.name) };
}

function textOf(content: string, name: string): string {
  if (content.length <= LARGEST_TEXT && !content.includes("\0")) return content;
  throw new Refusal(`${quote(name)} is not text of at most 8 MiB`, "`horde inspect` gives the user its file");
}

export function skillsOf(
  { context }: Desk,
  step: ActionStep,
): { name: string; description: string; files: string[] }[] {
  return ((step.do.with.skills as string[] | undefined) ?? []).map((name) => {
    const { description, files } = context.settings.pinned_skills![name]!;
    return { name, description, files: Object.keys(files) };
  });
}

export function readSkill(
  desk: Desk,
  step: ActionStep,
  { name, path = "SKILL.md" }: WorkerInput<"read_skill">,
): Json {
  const skills = skillsOf(desk, step);
  const skill = skills.find((each) => each.name === name);
  if (!skill)
    throw new Refusal(
      `this step has no skill ${quote(name)}`,
      `it has ${someOf(skills.map((each) => each.name)) || "none"}`,
    );
  const file = normalizePath(path);
  if (!skill.files.includes(file))
    throw new Refusal(`the skill has no file ${quote(path)}`, `it has ${someOf(skill.files, 30)}`);
  const { blobs, settings } = desk.context;
  return { name, path: file, content: textOf(blobs.get(settings.pinned_skills![name]!.files[file]!), file) };
}
