import { type AttemptId, type AttemptRecord, outputReader } from "../../../plan/attempt.js";
import { runGraphOf } from "../../../plan/copies.js";
import { canonicalJson } from "../../../plan/hash.js";
import { parsePlan } from "../../../plan/parse.js";
import { rescheduled, type Schedule, scheduleOf } from "../../../scheduler/schedule.js";
import { initialState, type TaskState } from "../../../scheduler/state.js";
import { onWorker } from "../../../settings/portable.js";
import type { TaskContext } from "../../../steps/context.js";
import { maskerFor } from "../../../steps/secrets.js";
import { StepRunner } from "../../../steps/step-runner.js";
import type { Lock } from "../../../store/lock.js";
import type { TaskRow } from "../../../store/store.js";
import { replay, type StoredTask } from "../../../store/stored-task.js";
import { LARGEST_FILE_MIB } from "../../../workspace/parcels.js";
import { Rounds, Turns } from "../../../workspace/turns.js";
import type { Reviser } from "../../coordination/revisions.js";
import { contextOf, readCopies } from "../../desk.js";
import type { Link } from "../link.js";
import { blobsIn, type Post, skillBlobsOf } from "../post.js";
import type { Brief } from "../protocol.js";
import { Calls } from "./calls.js";
import type { Host } from "./host.js";
import { OfferedBranch } from "./offered-branch.js";
import { savedIn } from "./saved.js";

/** One run of a task on a worker: a copy of its state, and the means to run its attempts. */
export class Guest {
  readonly post: Post;
  readonly link: Link;
  readonly state: TaskState;
  readonly context: TaskContext & { branch: OfferedBranch };
  readonly reviser: Reviser;
  readonly calls: Calls;
  /** Only its graph, state and `load` follow the task. */
  schedule: Schedule;
  runner!: StepRunner;
  /** Steps in the shared workspace that are cut short together must not commit it at once. */
  readonly salvages = new Turns();
  caughtUpAt = 0;
  warnings: string[] = [];
  readonly #catchUps = new Rounds<void, void>(() => this.#catchUp());

  private constructor(
    readonly host: Host,
    run: string,
    readonly brief: Brief,
    readonly task: StoredTask,
    private readonly lock: Lock,
  ) {
    const { store, settings: own, deskFor } = host.options;
    const [settings, options] = [onWorker(brief.settings, own), deskFor(task)];
    this.post = host.postOf(run);
    this.link = host.linkTo(run);
    this.state = task.state;
    this.schedule = scheduleOf(task.graph, task.state, settings.fallbacks, outputReader(store.blobs));
    this.reviser = options.reviserFor(settings);
    this.context = contextOf(
      options,
      settings,
      new AbortController().signal,
      (repository) => new OfferedBranch(repository, this),
    );
    this.context.largestArtifactMib = LARGEST_FILE_MIB;
    this.calls = new Calls(store.inbox(this.#storedRow()), host);
  }

  static async open(host: Host, run: string, briefHash: string): Promise<Guest> {
    const { store, repository } = host.options;
    const post = host.postOf(run);
    const brief: Brief = JSON.parse(String(await post.unseal(briefHash)));
    await post.obtain({ work: [brief.row.plan_hash, ...skillBlobsOf(brief.settings)] });
    const graph = runGraphOf(parsePlan(store.blobs.get(brief.row.plan_hash)));
    const row = { ...brief.row, repo: repository.root };
    const task = { row, submission: brief.submission, graph, state: initialState(graph), seq: 0 };
    const guest = new Guest(host, run, brief, task, (await store.own(row.id, Infinity))!);
    try {
      guest.warnings = await readCopies(guest.context, graph.plan);
    } catch (error) {
      guest.close();
      throw error;
    }
    guest.runner = new StepRunner(guest.context, () => task.state.sharedEdits);
    return guest;
  }

  /** Takes in all that the workflow had journalled when this was called. */
  catchUp(): Promise<void> {
    return this.#catchUps.join();
  }

  mask<T>(value: T): T {
    const { settings, hostEnv, copiedSecrets } = this.context;
    return maskerFor(settings, hostEnv)
      .with(...copiedSecrets)
      .json(value);
  }

  reschedule(): void {
    this.schedule = rescheduled(this.schedule);
  }

  recordOf({ step, attempt }: AttemptId): AttemptRecord | undefined {
    return this.state.steps[this.task.graph.position.get(step) ?? -1]?.attempts[attempt - 1];
  }

  /** None of its attempts may be running. The shared workspace stays the task's. */
  close(): void {
    this.calls.close();
    this.runner?.close();
    this.context.pool.release({
      shared: false,
      busy: savedIn(this.context.directory).flatMap(({ checkpoint }) => checkpoint.directory ?? []),
    });
    this.lock.release();
  }

  /** What `horde call` finds the task by, inside a step. */
  #storedRow(): TaskRow {
    const { store } = this.host.options;
    const { row, submission } = this.task;
    const [known] = store.withPrefix(row.id);
    return (
      known ??
      store.create(
        { ...row, settings_hash: store.blobs.put(canonicalJson(this.context.settings)) },
        submission,
      )
    );
  }

  async #catchUp(): Promise<void> {
    const { task, post } = this;
    const events = await this.link.eventsAfter(task.seq, true);
    await post.obtain({ work: blobsIn(events).work });
    replay(task, events, this.context.blobs);
    task.seq += events.length;
    const { head } = this.state;
    await post.obtain({ commits: [head] });
    [this.context.branch.head, this.caughtUpAt] = [head, Date.now()];
  }
}
