import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Archive } from "../../audit/archive.js";
import { type Blamed, blame } from "../../audit/blame.js";
import { TASK_ID } from "../../audit/record.js";
import { FETCH_HINT } from "../../audit/trace.js";
import { failure, quote, Refusal, someOf } from "../../plan/refusal.js";
import type { Repository } from "../../workspace/repository.js";
import { findForViewing } from "../follow.js";
import { findTask } from "../lookup.js";
import type { Place } from "../operation.js";

export type Target =
  | { kind: "commit"; commit: string }
  | { kind: "line"; blamed: Blamed }
  | { kind: "task"; task: string }
  | { kind: "plan"; hash: string; tasks: string[] };

function needRepository({ repository }: Archive, place: Place): Repository {
  if (repository) return repository;
  throw new Refusal(`${place.repo} is not in a git repository`, "run horde in one, or pass --repo DIR");
}

/** From the folder that the user is in, else from the top of the repository. */
function inRepository(file: string, from: string, repo: string): string {
  const path = [resolve(from, file), resolve(repo, file)].find((each) => existsSync(each));
  if (path === undefined)
    throw failure(
      `there is no file ${file}`,
      "check the path; for a file on a task's branch, merge or check it out first",
    );
  return relative(repo, join(realpathSync(dirname(path)), basename(path)));
}

async function tasksNamed(archive: Archive, name: string): Promise<Target[]> {
  return (await archive.tasksWithPrefix(name)).map((task) => ({ kind: "task", task }));
}

async function plansNamed(archive: Archive, hex: string): Promise<Target[]> {
  if (!/^[0-9a-f]{4,64}$/.test(hex)) return [];
  return [...(await archive.tasksWithPlan(`sha256:${hex}`))].map(([hash, tasks]) => ({
    kind: "plan",
    hash,
    tasks,
  }));
}

async function commitsNamed({ repository }: Archive, name: string): Promise<Target[]> {
  const commit = await repository?.find(name);
  return commit === undefined ? [] : [{ kind: "commit", commit }];
}

function describe(target: Target): string {
  if (target.kind === "task") return `task ${target.task}`;
  return target.kind === "plan" ? `plan ${target.hash}` : `commit ${"commit" in target ? target.commit : ""}`;
}

async function onlyOne(name: string, sort: string, lookups: Promise<Target[]>[]): Promise<Target> {
  const found = (await Promise.all(lookups)).flat();
  if (found.length === 1) return found[0]!;
  if (found.length === 0)
    throw failure(`no ${sort} is known as ${quote(name)}`, `check the name; ${FETCH_HINT}`);
  throw new Refusal(`${quote(name)} could mean ${someOf(found.map(describe), 3)}`, "give more of it");
}

export async function taskNamed(archive: Archive, place: Place, name: string): Promise<string> {
  if (name === "last") return findTask(archive.store, place, name).id;
  return ((await onlyOne(name, "task", [tasksNamed(archive, name)])) as { task: string }).task;
}

async function targetNamed(archive: Archive, place: Place, name: string, from: string): Promise<Target> {
  if (name.startsWith("sha256:"))
    return onlyOne(name, "plan", [plansNamed(archive, name.slice("sha256:".length))]);
  if (name === "last" || TASK_ID.test(name))
    return { kind: "task", task: await taskNamed(archive, place, name) };
  const [, path, number] = /^(.+):(\d+)$/s.exec(name) ?? [];
  if (path !== undefined) {
    const [file, line] = [inRepository(path, from, place.repo), Number(number)];
    if (line === 0) throw new Refusal("lines count from 1", `try ${path}:1`);
    return { kind: "line", blamed: await blame(needRepository(archive, place), file, line) };
  }
  // A task's id has a dash after eight digits, and a whole commit name is no plan's abbreviation.
  const asPlan = name.length === 40 ? [] : [plansNamed(archive, name)];
  const asTask = /^([0-9a-f]{1,8}|[0-9a-f]{8}-.*)$/.test(name) ? [tasksNamed(archive, name)] : [];
  return onlyOne(name, "commit, task or plan", [commitsNamed(archive, name), ...asTask, ...asPlan]).catch(
    (error) => {
      if (!existsSync(resolve(from, name))) throw error;
      throw new Refusal(`${quote(name)} is a file, and audit needs a line of it`, `write it as ${name}:LINE`);
    },
  );
}

/** `from` is the folder that a file's path starts in. */
export async function resolveTarget(
  archive: Archive,
  place: Place,
  name: string,
  from: string,
): Promise<Target> {
  const target = await targetNamed(archive, place, name, from);
  if (target.kind === "task" && archive.localRow(target.task))
    await findForViewing(archive.store, place, target.task);
  return target;
}
