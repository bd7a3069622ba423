import { join } from "node:path";
import type { DeskOptions } from "../engine/desk.js";
import type { Engine } from "../engine/engine.js";
import { LocalEngine } from "../engine/local.js";
import { Session } from "../engine/session.js";
import type { StoredEvent } from "../store/journal.js";
import type { Store } from "../store/store.js";
import type { StoredTask } from "../store/stored-task.js";
import { Repository } from "../workspace/repository.js";
import type { Place } from "./operation.js";
import { reviserFor } from "./revision.js";
import { hostEnvOf } from "./settings.js";

/** Sources and bundles both lie two folders below the package. */
export const PROGRAM = join(import.meta.dirname, "../../dist/cli/horde.cjs");

/** A task whose lock the caller holds. */
export interface Owned {
  store: Store;
  task: StoredTask;
  /** Its `repo` is the task's. */
  place: Place;
  repository: Repository;
  hostEnv: NodeJS.ProcessEnv;
}

export async function ownedTask(store: Store, task: StoredTask, place: Place): Promise<Owned> {
  const { repo } = task.row;
  return {
    store,
    task,
    place: { ...place, repo },
    hostEnv: hostEnvOf(place),
    repository: task.row.base
      ? await Repository.open(repo, place.env)
      : Repository.forReading(repo, place.env),
  };
}

/** Gives the engine what it may not import: the compiler, and audit. */
export function deskFor({ place, ...owned }: Owned): DeskOptions {
  const { store, task, repository, hostEnv } = owned;
  const publishRecord = async (): Promise<void> => {
    const [{ publishRecord }, { recordOf }] = await Promise.all([
      import("../audit/redaction.js"),
      import("../audit/seal.js"),
    ]);
    await publishRecord(repository, await recordOf(task, repository), store.blobs);
  };
  return {
    ...owned,
    bin: PROGRAM,
    publishRecord,
    startWorkflow: async (name, input) =>
      (await import("./start-workflow.js")).startWorkflow({ ...owned, place }, name, input),
    reviserFor: (settings) => reviserFor(settings, place, hostEnv, !task.submission.temporal),
  };
}

export function sessionFor(owned: Owned, onEvent?: (event: StoredEvent) => void): Session {
  return new Session({ ...deskFor(owned), onEvent });
}

/** Refuses if the task's engine cannot be reached. It has started nothing yet. */
export async function engineFor(
  session: Session,
  { store, place }: Owned,
  warn: (message: string) => void = () => {},
): Promise<Engine> {
  const { temporal, rerun } = session.submission;
  if (!temporal)
    return new LocalEngine(
      session,
      rerun && new (await import("../engine/reuse/reuse.js")).Reuse(session, store, rerun),
    );
  const server = await (await import("./temporal/access.js")).reachServer(temporal, place);
  return new (await import("../engine/temporal/engine.js")).TemporalEngine(session, server, warn);
}

/** What keeps the records of a task's own format, if it has any. */
export async function viewFor(
  { store, task }: Owned,
  warnings: string[],
): Promise<((event: StoredEvent) => void) | undefined> {
  return task.submission.format
    ? (await import("./run-view.js")).followTask(store, task, warnings)
    : undefined;
}
