import { contentHash } from "../plan/hash.js";
import { parsePlan } from "../plan/parse.js";
import type { Plan } from "../plan/plan.js";
import { failure, Refusal } from "../plan/refusal.js";
import type { Store, TaskRow } from "../store/store.js";
import { loadTask } from "../store/stored-task.js";
import { GitError } from "../workspace/git.js";
import type { Repository } from "../workspace/repository.js";
import { publishedPlan, publishedRecord, publishedWithKey, publishedWithPrefix } from "./published.js";
import { damagedRecord, digestsOf, parseRecord, TASK_ID, type TaskRecord } from "./record.js";
import { recordOf } from "./seal.js";

/** All records within reach: this machine's tasks, then those published to the repository. */
export class Archive {
  constructor(
    readonly store: Store,
    /** Absent outside a repository, where only this machine's tasks are known. */
    readonly repository: Repository | undefined,
    private readonly openRepository: (root: string) => Promise<Repository>,
  ) {}

  localRow(task: string): TaskRow | undefined {
    return TASK_ID.test(task) ? this.store.withPrefix(task)[0] : undefined;
  }

  async record(task: string): Promise<TaskRecord | undefined> {
    const row = this.localRow(task);
    if (row) return this.#localRecord(row);
    const json =
      this.repository && TASK_ID.test(task) ? await publishedRecord(this.repository, task) : undefined;
    return json === undefined ? undefined : parseRecord(json, task);
  }

  /** Its bytes are checked against the hash each time. */
  async plan(task: string, hash: string): Promise<Plan> {
    const bytes = this.localRow(task)
      ? this.store.blobs.get(hash)
      : await publishedPlan(this.repository!, task, hash);
    if (bytes === undefined) throw damagedRecord(task, `it lacks the plan ${hash}`);
    if (contentHash(bytes) !== hash) {
      throw failure(
        `the plan published for task ${task} does not match its hash ${hash}: it was tampered with or damaged`,
        "do not trust this record; have the person who ran the task run `horde publish` again",
      );
    }
    return parsePlan(bytes);
  }

  async tasksWithPrefix(prefix: string): Promise<string[]> {
    if (!/^[0-9a-f-]+$/.test(prefix)) return [];
    const local = this.store.withPrefix(prefix).map(({ id }) => id);
    if (!this.repository || (local.length > 0 && TASK_ID.test(prefix))) return local;
    return [...new Set([...local, ...(await publishedWithPrefix(this.repository, prefix))])];
  }

  /** By whole hash, newest local task first. */
  async tasksWithPlan(prefix: string): Promise<Map<string, string[]>> {
    const tasks = new Map(
      this.store.planHashes(prefix).map((hash) => [hash, new Set(this.store.idsWithPlan(hash))]),
    );
    for (const { task, key } of this.repository ? await publishedWithKey(this.repository, prefix) : []) {
      tasks.set(key, (tasks.get(key) ?? new Set<string>()).add(task));
    }
    return new Map([...tasks].map(([hash, ids]) => [hash, [...ids]]));
  }

  /** The tasks that made this very patch, as one step or as a whole. */
  async tasksWithDiff(digest: string): Promise<string[]> {
    const repository = this.repository!;
    const indexed = this.store.records.withDiff(digest);
    const tasks = indexed.map(({ id }) => id);
    // A task that runs, or was killed, has no stored record yet.
    for (const row of this.store.records.missingIn(repository.root)) {
      const record = await this.#localRecord(row).catch((error) =>
        error instanceof Refusal ? undefined : Promise.reject(error),
      );
      if (record && digestsOf(record).includes(digest)) tasks.push(row.id);
    }
    const published = await publishedWithKey(repository, digest);
    return [...new Set([...tasks, ...published.map(({ task }) => task)])];
  }

  async #localRecord(row: TaskRow): Promise<TaskRecord> {
    const stored = this.store.records.get(row);
    if (stored !== undefined) return parseRecord(stored, row.id);
    const repository =
      this.repository?.root === row.repo ? this.repository : await this.openRepository(row.repo);
    try {
      return { ...(await recordOf(loadTask(this.store, row), repository)), status: this.store.statusOf(row) };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      throw failure(
        `the commits of task ${row.id} cannot be read from ${row.repo}: ${error.stderr}`,
        "restore its branch or its refs/horde/ there",
      );
    }
  }
}
