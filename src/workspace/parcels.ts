/**
 * Files and commits on their way between clones. A parcel is a commit whose tree has the files, whose further
 * parents are the commits, and whose message lists both. Each sender has refs of its own in origin, so no push contends.
 */
import { randomBytes } from "node:crypto";
import { fetchFromOrigin, OriginRejection, pushLargeFiles, pushToOrigin } from "./exchange.js";
import type { Repository } from "./repository.js";
import { Rounds } from "./turns.js";

/** Every machine fetches `work`. Only those who look at what happened fetch `evidence`. */
export const CHANNELS = ["work", "evidence"] as const;
export type Channel = (typeof CHANNELS)[number];

export interface Parcel {
  /** By a path without spaces that starts with its channel. */
  files: [name: string, content: Buffer][];
  commits: string[];
}

/** Hosts of repositories refuse files that are not much larger. */
export const LARGEST_FILE_MIB = 64;
const MOST_BYTES_AT_ONCE = 2 ** 27;

export const commitEntry = (commit: string): string => `work/commits/${commit}`;

const transitOf = (run: string, name: string): string => `refs/horde/transit/${run}/${name}`;

const data = (content: Buffer): Buffer[] => [
  Buffer.from(`data ${content.length}\n`),
  content,
  Buffer.from("\n"),
];

export class Parcels {
  /** All that is known to be in origin, with the parcel that has it. */
  readonly entries = new Map<string, { parcel: string; size: number }>();
  #sender = "";
  readonly #remote: string;
  readonly #local: string;
  readonly #sent = new Map<Channel, string>();
  #fetched: string[] = [];
  readonly #sending = new Rounds((parcels: Parcel[]) => this.#send(parcels));
  readonly #fetching = new Rounds((channels: Channel[]) => this.#fetch([...new Set(channels)]));
  readonly #reading = new Rounds((names: string[]) => this.#read([...new Set(names)]));

  /** `name` sets this process's refs apart from those of others in the same clone. */
  constructor(
    private readonly repository: Repository,
    private readonly run: string,
    private readonly name: string,
  ) {
    this.#startAnew();
    this.#remote = `refs/horde/parcels/${run}`;
    this.#local = transitOf(run, name);
  }

  /** In origin when it resolves. */
  async send(parcel: Parcel): Promise<void> {
    const rejection = (await this.#sending.join(parcel)).get(parcel);
    if (rejection) throw rejection;
  }

  async fetch(channels: readonly Channel[]): Promise<void> {
    await Promise.all(channels.map((channel) => this.#fetching.join(channel)));
  }

  /** One of the `entries`. */
  async read(name: string): Promise<Buffer> {
    return (await this.#reading.join(name)).get(name)!;
  }

  /** Removes from the clone this process's refs, or those of that name. */
  async forget(name = this.name): Promise<void> {
    const { git } = this.repository;
    const input = (await git.run(["for-each-ref", "--format=delete %(refname)", transitOf(this.run, name)]))
      .bytes;
    await git.run(["update-ref", "--stdin"], { input });
  }

  /** Removes everyone's parcels from origin. */
  async removeAll(): Promise<void> {
    await pushToOrigin(this.repository, [`${this.#local}/none/*:${this.#remote}/*`], ["--prune"]);
  }

  /** Under new refs, since the old ones may hold parcels that this process does not know to have arrived. */
  #startAnew(): void {
    this.#sender = `${this.name}-${randomBytes(4).toString("hex")}`;
    this.#sent.clear();
  }

  /** One push for all. What origin rejects must not hold up the rest, so each then goes alone. */
  async #send(parcels: Parcel[]): Promise<Map<Parcel, Error>> {
    const rejectionOf = (some: Parcel[]): Promise<Error | undefined> =>
      this.#push(some).then(
        () => undefined,
        (error) => {
          if (error instanceof OriginRejection) return error;
          this.#startAnew();
          throw error;
        },
      );
    const rejected = new Map<Parcel, Error>();
    for (const parcel of (await rejectionOf(parcels)) ? parcels : []) {
      const rejection = await rejectionOf([parcel]);
      if (rejection) rejected.set(parcel, rejection);
    }
    return rejected;
  }

  async #push(parcels: Parcel[]): Promise<void> {
    const isNew = (name: string): boolean => !this.entries.has(name);
    const files = [...new Map(parcels.flatMap(({ files }) => files))].filter(([name]) => isNew(name));
    const commits = [...new Set(parcels.flatMap(({ commits }) => commits))].filter((commit) =>
      isNew(commitEntry(commit)),
    );
    const loads = CHANNELS.map((channel) => ({
      channel,
      files: files.filter(([name]) => name.startsWith(channel)),
      commits: channel === "work" ? commits : [],
    })).filter((load) => load.files.length + load.commits.length > 0);
    if (loads.length === 0) return;
    const input = Buffer.concat(loads.flatMap((load) => this.#describe(load.channel, load)));
    const tips = (await this.repository.git.text(["fast-import", "--quiet", "--force"], { input })).split(
      "\n",
    );
    await pushLargeFiles(this.repository, commits);
    await pushToOrigin(
      this.repository,
      loads.map(({ channel }, at) => `${tips[at]}:${this.#remote}/${channel}/${this.#sender}`),
    );
    for (const [at, load] of loads.entries()) {
      this.#sent.set(load.channel, tips[at]!);
      this.#list(tips[at]!, manifestOf(load));
    }
  }

  /** For `git fast-import`. A chain starts with an empty parcel, so that first parents never lead into the repository. */
  #describe(channel: Channel, parcel: Parcel): Buffer[] {
    const line = (text: string): Buffer => Buffer.from(`${text}\n`);
    const header = (message: string): Buffer[] => [
      line(`commit ${this.#local}/sent/${channel}\nmark :1`),
      line(`committer horde <horde@localhost> ${Math.floor(Date.now() / 1000)} +0000`),
      ...data(Buffer.from(`Parcel\n\n${message}`)),
    ];
    const last = this.#sent.get(channel);
    return [
      ...(last ? [] : [line(`reset ${this.#local}/sent/${channel}`), ...header("")]),
      ...header(manifestOf(parcel)),
      ...(last ? [line(`from ${last}`)] : []),
      ...parcel.commits.map((commit) => line(`merge ${commit}`)),
      line("deleteall"),
      ...parcel.files.flatMap(([name, content]) => [line(`M 100644 inline ${name}`), ...data(content)]),
      line("\nget-mark :1"),
    ];
  }

  async #fetch(channels: Channel[]): Promise<void> {
    const { git } = this.repository;
    const folder = `${this.#local}/fetched`;
    await fetchFromOrigin(
      this.repository,
      channels.map((channel) => `+${this.#remote}/${channel}/*:${folder}/${channel}/*`),
    );
    const listing = await git.text(
      [
        "rev-list",
        "--first-parent",
        "--no-commit-header",
        "--format=%x00%H %P%n%b",
        `--glob=${folder}`,
        "--stdin",
      ],
      { input: this.#fetched.map((tip) => `^${tip}\n`).join("") },
    );
    const parcels = listing.split("\0").slice(1);
    const families = parcels.map((text) => text.split(/\s/, 2) as [parcel: string, before: string]);
    for (const [at, [parcel]] of families.entries()) this.#list(parcel, parcels[at]!);
    const followed = new Set(families.map(([, before]) => before));
    this.#fetched = [...this.#fetched, ...families.map(([parcel]) => parcel)].filter(
      (tip) => !followed.has(tip),
    );
  }

  #list(parcel: string, manifest: string): void {
    for (const [, name, size] of manifest.matchAll(/^(\w+\/\S+) (\d+)$/gm))
      this.entries.set(name!, { parcel, size: Number(size) });
  }

  async #read(names: string[]): Promise<Map<string, Buffer>> {
    const contents = new Map<string, Buffer>();
    while (names.length > 0) {
      let sum = 0;
      const excess = names.findIndex((name, at) => {
        sum += this.entries.get(name)!.size;
        return at > 0 && sum > MOST_BYTES_AT_ONCE;
      });
      const some = names.splice(0, excess < 0 ? names.length : excess);
      const input = some.map((name) => `${this.entries.get(name)!.parcel}:${name}\n`).join("");
      const { bytes } = await this.repository.git.run(["cat-file", "--batch=%(objectsize)"], { input });
      let end = -1;
      for (const name of some) {
        const start = bytes.indexOf("\n", end + 1) + 1;
        end = start + Number(bytes.slice(end + 1, start));
        contents.set(name, Buffer.from(bytes.slice(start, end), "latin1"));
      }
    }
    return contents;
  }
}

function manifestOf({ files, commits }: Parcel): string {
  return [
    ...files.map(([name, content]) => `${name} ${content.length}\n`),
    ...commits.map((commit) => `${commitEntry(commit)} 0\n`),
  ].join("");
}
