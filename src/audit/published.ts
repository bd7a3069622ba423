import { failure } from "../plan/refusal.js";
import { decode, GitError } from "../workspace/git.js";
import { FETCH, PUSH } from "../workspace/origin.js";
import type { Repository } from "../workspace/repository.js";
import { damagedRecord, digestsOf, planHashesOf, type TaskRecord } from "./record.js";

/** A record is a commit without parents: pushing it sends none of the task's work. */
const RECORDS = "refs/horde/records";
const RECORD_FILE = "record.json";
export const REMOTE = "origin";

const planFile = (hash: string): string => `plan-${hash.replace("sha256:", "")}.json`;

async function withRemote(repository: Repository, args: string[]): Promise<void> {
  try {
    await repository.git.run(args, { interactive: true });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const hasRemote = (await repository.git.text(["remote"])).split("\n").includes(REMOTE);
    if (!hasRemote)
      throw failure(`the repository has no remote named ${REMOTE}`, `add it: git remote add ${REMOTE} URL`);
    throw failure(
      error.message,
      `check that you can reach ${REMOTE}, and that it accepts refs under ${RECORDS}/`,
    );
  }
}

/** Returns the ref, and what it holds. */
export async function pushRecord(
  repository: Repository,
  record: TaskRecord,
  planBytes: (hash: string) => string,
): Promise<{ ref: string; files: { name: string; bytes: number }[] }> {
  const { git } = repository;
  const hashes = planHashesOf(record);
  const files = [
    { name: RECORD_FILE, content: `${JSON.stringify(record)}\n` },
    ...hashes.map((hash) => ({ name: planFile(hash), content: planBytes(hash) })),
  ];
  const entries = await Promise.all(
    files.map(
      async ({ name, content }) =>
        `100644 blob ${await git.text(["hash-object", "-w", "--stdin"], { input: content })}\t${name}\n`,
    ),
  );
  const tree = await git.text(["mktree"], { input: entries.join("") });
  // The message is the index: one call of git searches all records without opening any.
  const message = `Record of task ${record.task}\n\n${[...hashes, ...digestsOf(record)].join("\n")}\n`;
  const commit = await git.text(["commit-tree", "--no-gpg-sign", tree], { input: message });
  const ref = `${RECORDS}/${record.task}`;
  await withRemote(repository, [...PUSH, REMOTE, `+${commit}:${ref}`]);
  await repository.updateRefs([{ ref, to: commit }]);
  return { ref, files: files.map(({ name, content }) => ({ name, bytes: Buffer.byteLength(content) })) };
}

export function fetchRecords(repository: Repository): Promise<void> {
  return withRemote(repository, [...FETCH, REMOTE, `+${RECORDS}/*:${RECORDS}/*`]);
}

/** The published tasks whose id starts with `prefix`, which holds only hex digits and dashes. */
export async function publishedWithPrefix({ git }: Repository, prefix: string): Promise<string[]> {
  return (await git.text(["for-each-ref", "--format=%(refname:lstrip=3)", `${RECORDS}/${prefix}*`]))
    .split("\n")
    .filter(Boolean);
}

/** The published tasks that have a plan hash or a digest that starts with `key`, each with that hash or digest. */
export async function publishedWithKey(
  { git }: Repository,
  key: string,
): Promise<{ task: string; key: string }[]> {
  const listing = await git.text([
    "for-each-ref",
    "--format=%00%(refname:lstrip=3)%0a%(contents:body)",
    RECORDS,
  ]);
  return listing
    .split("\0")
    .filter((entry) => entry.includes(`\n${key}`))
    .flatMap((entry) => {
      const [task, ...keys] = entry.split("\n");
      return keys.filter((each) => each.startsWith(key)).map((each) => ({ task: task!, key: each }));
    });
}

async function readFile({ git }: Repository, task: string, name: string): Promise<string | undefined> {
  const { code, bytes } = await git.run(["cat-file", "blob", `${RECORDS}/${task}:${name}`], { allow: [128] });
  return code === 0 ? decode(bytes) : undefined;
}

export async function publishedRecord(repository: Repository, task: string): Promise<string | undefined> {
  const json = await readFile(repository, task, RECORD_FILE);
  if (json === undefined && (await publishedWithPrefix(repository, task)).length > 0)
    throw damagedRecord(task, `it has no ${RECORD_FILE}`);
  return json;
}

export function publishedPlan(
  repository: Repository,
  task: string,
  hash: string,
): Promise<string | undefined> {
  return readFile(repository, task, planFile(hash));
}
