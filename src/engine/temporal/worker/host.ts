import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, DataConverter } from "@temporalio/client";
import { messageOf } from "../../../plan/refusal.js";
import type { Settings } from "../../../settings/schema.js";
import { maskerFor } from "../../../steps/secrets.js";
import type { Store } from "../../../store/store.js";
import type { StoredTask } from "../../../store/stored-task.js";
import { OriginUnreachable } from "../../../workspace/exchange.js";
import type { Repository } from "../../../workspace/repository.js";
import type { DeskOptions } from "../../desk.js";
import { converterFor } from "../codec.js";
import { Link } from "../link.js";
import { Post } from "../post.js";
import { taskOf } from "../protocol.js";
import { type Server, Unanswered } from "../server.js";

const RETRY_MS = { first: 200, last: 3000 };
const SAME_COMPLAINT_MS = 60_000;

export interface HostOptions {
  name: string;
  server: Server;
  project: string;
  /** The worker's own, which no other process writes to but the steps that it runs. */
  store: Store;
  repository: Repository;
  settings: Settings;
  hostEnv: NodeJS.ProcessEnv;
  roles: string[];
  slots: number;
  /** The file with the workflow's code. */
  workflowsPath: string;
  deskFor(task: StoredTask): DeskOptions;
  /** Throws a Refusal if this worker may not run that attempt's step. */
  checkStep(task: StoredTask, at: number, settings: Settings): void;
  say(line: string): void;
}

/** The folder in a task's that has a file for each run that the worker has had to do with. */
export const runsFolderOf = (store: Store, task: string): string => join(store.taskFolder(task), "runs");

/** The server or origin is away, which passes. */
export const isOutage = (error: unknown): boolean =>
  error instanceof Unanswered || error instanceof OriginUnreachable;

/** What all parts of a worker share. */
export class Host {
  readonly converter: DataConverter = converterFor(
    (run) => this.postOf(run),
    (error) => this.complain(error),
  );
  readonly posts = new Map<string, Post>();
  readonly #client: Client;
  readonly #complaints = new Map<string, number>();

  constructor(readonly options: HostOptions) {
    this.#client = options.server.clientWith(this.converter);
  }

  postOf(run: string): Post {
    const { store, repository, name } = this.options;
    if (!this.posts.has(run)) {
      mkdirSync(runsFolderOf(store, taskOf(run)), { recursive: true });
      writeFileSync(join(runsFolderOf(store, taskOf(run)), run), "");
      this.posts.set(run, new Post(store, repository, run, name));
    }
    return this.posts.get(run)!;
  }

  linkTo(run: string): Link {
    return new Link(this.options.server, this.#client, run);
  }

  mask(text: string): string {
    return maskerFor(this.options.settings, this.options.hostEnv).text(text);
  }

  complain(error: unknown): void {
    const line = messageOf(error);
    if (Date.now() - (this.#complaints.get(line) ?? 0) < SAME_COMPLAINT_MS) return;
    if (this.#complaints.size > 100) this.#complaints.clear();
    this.#complaints.set(line, Date.now());
    this.options.say(`warning: ${line}`);
  }

  /** Waits out an outage of the server or of origin, until `signal` aborts. */
  async patiently<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let pause = RETRY_MS.first; ; pause = Math.min(pause * 2, RETRY_MS.last)) {
      try {
        return await work();
      } catch (error) {
        if (signal.aborted || !isOutage(error)) throw error;
        this.complain(error);
        await sleep(pause, undefined, { signal }).catch(() => Promise.reject(error));
      }
    }
  }
}
