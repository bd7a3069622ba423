/** A run's blobs, logs and commits, between this machine's store and origin. */

import { closeSync, constants, mkdirSync, openSync, readFileSync, statSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AttemptRecord, AttemptReport } from "../../plan/attempt.js";
import { contentHash } from "../../plan/hash.js";
import { failure } from "../../plan/refusal.js";
import type { Event, Fact } from "../../scheduler/events.js";
import type { Settings } from "../../settings/schema.js";
import type { Store } from "../../store/store.js";
import { CHANNELS, type Channel, commitEntry, type Parcel, Parcels } from "../../workspace/parcels.js";
import type { Repository } from "../../workspace/repository.js";
import { taskOf } from "./protocol.js";

/** Hashes: the blobs of each channel, and commits. */
export type Cargo = Partial<Record<Channel | "commits", (string | undefined)[]>>;

const JOURNAL = "evidence/journal.json";
const LOG_PIECE = /^evidence\/(steps\/[\w+-]+\/\d+\/[\w-]+\.\w+)@(\d+)-\d+$/;

const present = (hashes: (string | undefined)[] = []): string[] =>
  [...new Set(hashes)].filter((hash) => hash !== undefined);

const entryOf = (channel: Channel, hash: string): string => `${channel}/blobs/${hash.replace("sha256:", "")}`;

/** Its commit is the one that an attempt's ref keeps. */
export function cargoOf(report: Omit<AttemptReport, "state">): Required<Cargo> {
  return {
    work: [report.result_blob, report.answer, report.conversation],
    evidence: [report.events_artifact, ...Object.values(report.artifacts ?? {})],
    commits: [report.commit ?? report.captured],
  };
}

/** The commits of the attempts whose work the task's head lacks. */
export const unmergedCommitsOf = (attempts: readonly AttemptRecord[]): Required<Cargo>["commits"] =>
  attempts.flatMap((attempt) => (attempt.integrated_head ? [] : cargoOf(attempt).commits));

export const skillBlobsOf = ({ pinned_skills = {} }: Pick<Settings, "pinned_skills">): string[] =>
  Object.values(pinned_skills).flatMap(({ files }) => Object.values(files));

/** The blobs that these events name. */
export function blobsIn(events: readonly Fact[]): Record<Channel, string[]> {
  const loads = events.map((event): Cargo => {
    if (event.kind === "step.finished" || event.kind === "step.checkpoint") return cargoOf(event);
    if (event.kind === "artifact.stored") return { evidence: [event.hash] };
    return "added" in event ? { work: [event.plan_hash] } : {};
  });
  const of = (channel: Channel): string[] => present(loads.flatMap((load) => load[channel] ?? []));
  return { work: of("work"), evidence: of("evidence") };
}

export class Post {
  readonly parcels: Parcels;
  readonly #written = new Set<string>();

  constructor(
    private readonly store: Store,
    repository: Repository,
    readonly run: string,
    name: string,
  ) {
    this.parcels = new Parcels(repository, run, name);
  }

  /** Blobs that `gc` has taken are left out. */
  send(cargo: Cargo, files: Parcel["files"] = []): Promise<void> {
    const { blobs } = this.store;
    const loads = CHANNELS.flatMap((channel) =>
      present(cargo[channel])
        .filter((hash) => !this.parcels.entries.has(entryOf(channel, hash)) && blobs.has(hash))
        .map((hash): Parcel["files"][0] => [entryOf(channel, hash), readFileSync(blobs.pathOf(hash))]),
    );
    return this.parcels.send({ files: [...loads, ...files], commits: present(cargo.commits) });
  }

  /** Sends a value for the workflow, along with what it names. Returns its hash. */
  async seal(json: Buffer, cargo: Cargo = {}, files: Parcel["files"] = []): Promise<string> {
    const hash = contentHash(json);
    await this.send(cargo, [...files, [entryOf("work", hash), json]]);
    return hash;
  }

  async unseal(hash: string, channel: Channel = "work"): Promise<Buffer> {
    const name = entryOf(channel, hash);
    if (!this.parcels.entries.has(name)) await this.parcels.fetch([channel]);
    const content = this.parcels.entries.has(name) ? await this.parcels.read(name) : undefined;
    if (content && contentHash(content) === hash) return content;
    throw failure(
      `origin ${content ? "has a damaged copy of" : "lacks"} ${hash}, which task ${taskOf(this.run)} needs`,
      "check that the client and all workers have the same origin, and that nothing deletes its refs/horde/parcels",
    );
  }

  /** Brings the blobs into the store, and the commits into the clone. */
  async obtain(cargo: Cargo): Promise<void> {
    const { blobs } = this.store;
    const lacksCommit = present(cargo.commits).some(
      (commit) => !this.parcels.entries.has(commitEntry(commit)),
    );
    await Promise.all([
      lacksCommit && this.parcels.fetch(["work"]),
      ...CHANNELS.flatMap((channel) =>
        present(cargo[channel])
          .filter((hash) => !blobs.has(hash))
          .map(async (hash) => blobs.put(await this.unseal(hash, channel))),
      ),
    ]);
  }

  /** Writes the pieces of logs and prompts that the task's folder lacks. With `within`, only those of that attempt's folder. */
  async obtainLogs(within = ""): Promise<void> {
    await this.parcels.fetch(["evidence"]);
    const folder = this.store.taskFolder(taskOf(this.run));
    const pieces = [...this.parcels.entries].flatMap(([name, { size }]) => {
      const [, path, offset] = this.#written.has(name) ? [] : (LOG_PIECE.exec(name) ?? []);
      if (path === undefined || !join(folder, path).startsWith(within)) return [];
      this.#written.add(name);
      const piece = { name, file: join(folder, path), offset: Number(offset) };
      return (statSync(piece.file, { throwIfNoEntry: false })?.size ?? 0) < piece.offset + size ? piece : [];
    });
    pieces.sort((a, b) => a.offset - b.offset);
    const contents = await Promise.all(pieces.map(({ name }) => this.parcels.read(name)));
    for (const [at, { file, offset }] of pieces.entries()) {
      mkdirSync(dirname(file), { recursive: true });
      const descriptor = openSync(file, constants.O_WRONLY | constants.O_CREAT);
      writeSync(descriptor, contents[at]!, 0, undefined, offset);
      closeSync(descriptor);
    }
  }

  sendJournal(events: Event[]): Promise<void> {
    return this.send({}, [[JOURNAL, Buffer.from(JSON.stringify(events))]]);
  }

  /** The events of a run that has closed in order. */
  async obtainJournal(): Promise<Event[] | undefined> {
    await this.parcels.fetch(CHANNELS);
    return this.parcels.entries.has(JOURNAL)
      ? JSON.parse(String(await this.parcels.read(JOURNAL)))
      : undefined;
  }
}
