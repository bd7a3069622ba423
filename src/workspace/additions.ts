/** What horde has put into a worktree besides its commit: copied files, and what the setup made. They stay out of its snapshots. */
import { createHash } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { sha256Hex } from "../plan/hash.js";
import type { Change } from "./changes.js";
import { type Copy, GLOBS, pathsIn } from "./copies.js";
import type { Git } from "./git.js";
import type { Setting } from "./private-git.js";

const MOST_UNIGNORED = 1000;

export interface SetupRule {
  argv: string[];
  /** Paths or globs. One without a `/` matches at any depth. */
  inputs: string[];
}

/** Kept beside the worktree's index, so that it outlives the process. */
interface Ledger {
  /** Path to the hash of what was copied there. */
  copied: Record<string, string>;
  /** The same for the setup's files that git does not ignore. Without a hash, any content is the setup's. */
  unignored: Record<string, string>;
  /** While a setup runs: the untracked files that were there before it. A setup that is cut short leaves this for the next. */
  before?: string[];
  /** The last setup that succeeded: what it was run on, and the untracked files and folders that it left. */
  setup?: { rule: SetupRule; key: string; made: string[] };
  /** What setups have added to git's configuration, as husky does. */
  settings?: Setting[];
}

export class Additions {
  readonly #file: string;

  constructor(
    private readonly git: Git,
    gitDirectory: string,
    private readonly directory: string,
  ) {
    this.#file = join(gitDirectory, "horde-additions");
  }

  /** The paths that must stay out of every snapshot. */
  get paths(): string[] {
    return [...this.copiedPaths, ...this.#untouchedSetupFiles()];
  }

  get copiedPaths(): string[] {
    return Object.keys(this.#read().copied);
  }

  get settings(): Setting[] {
    return this.#read().settings ?? [];
  }

  /** The new files that are a copy in another folder, as after a step has renamed the folder that held it. */
  movedCopiesAmong(changes: readonly Change[]): string[] {
    const copies = Object.entries(this.#read().copied);
    const isCopy = (path: string): boolean =>
      copies.some(([original, hash]) => basename(original) === basename(path) && hash === this.#hashOf(path));
    return changes
      .filter(({ path, oldMode }) => Number(oldMode) === 0 && isCopy(path))
      .map(({ path }) => path);
  }

  /** After the worktree has been cleaned. */
  forgetFiles(): void {
    if (existsSync(this.#file))
      this.#write({ ...this.#read(), copied: {}, unignored: {}, before: undefined });
  }

  /** Writes the copies that are new or have changed. A path that the commit has, or that crosses a link in it, is left alone. */
  async copy(copies: readonly Copy[]): Promise<void> {
    const ledger = this.#read();
    const due = copies.filter(({ path, bytes }) => ledger.copied[path] !== sha256Hex(bytes));
    if (due.length === 0) return;
    const tracked = pathsIn(await this.git.text(["ls-files", "-z", "--", ...due.map(({ path }) => path)]));
    const isFolderOrAbsent = (path: string): boolean =>
      path === "." ||
      (isFolderOrAbsent(dirname(path)) &&
        (lstatSync(join(this.directory, path), { throwIfNoEntry: false })?.isDirectory() ?? true));
    const placed = due.filter(
      ({ path }) =>
        !tracked.some((own) => own === path || own.startsWith(`${path}/`)) && isFolderOrAbsent(dirname(path)),
    );
    // On record first, so that a kill in between cannot leave a copy to be committed.
    this.#write({
      ...ledger,
      copied: { ...ledger.copied, ...Object.fromEntries(placed.map(({ path }) => [path, ""])) },
    });
    for (const { path, bytes, mode } of placed) {
      const file = join(this.directory, path);
      mkdirSync(dirname(file), { recursive: true });
      rmSync(file, { recursive: true, force: true });
      writeFileSync(file, bytes, { mode });
      ledger.copied[path] = sha256Hex(bytes);
    }
    this.#write(ledger);
  }

  async isSetUp(rule: SetupRule): Promise<boolean> {
    const { setup } = this.#read();
    const isThere = (path: string): boolean =>
      lstatSync(join(this.directory, path), { throwIfNoEntry: false }) !== undefined;
    if (!setup?.made.every(isThere)) return false;
    return setup.key === (await this.#keyOf(rule));
  }

  /** Before the worktree moves on: a step that changed the setup's inputs may have installed for them too. */
  async forgetStaleSetup(): Promise<void> {
    const { setup } = this.#read();
    if (setup && setup.key !== (await this.#keyOf(setup.rule))) this.forgetSetup();
  }

  forgetSetup(): void {
    this.#write({ ...this.#read(), setup: undefined });
  }

  /** Runs the setup through `run`, which returns its error if it fails. */
  async setUp(rule: SetupRule, run: () => Promise<string | undefined>): Promise<string | undefined> {
    const { before: earlier, setup: _, ...ledger } = this.#read();
    const before = new Set(earlier ?? (await this.#untracked("--exclude-standard")));
    const own = this.#untouchedSetupFiles();
    this.#write({
      ...ledger,
      unignored: Object.fromEntries(own.map((path) => [path, ""])),
      before: [...before],
    });
    const error = await run();
    const added = (await this.#untracked("--exclude-standard")).filter((path) => !before.has(path));
    if (added.length > MOST_UNIGNORED)
      return (
        error ??
        `it made ${added.length} files that git does not ignore, such as ${added[0]}; add them to .gitignore`
      );
    const unignored = [...new Set([...own, ...added])];
    const ignored =
      error === undefined ? await this.#untracked("--exclude-standard", "--ignored", "--directory") : [];
    this.#write({
      ...ledger,
      unignored: Object.fromEntries(unignored.map((path) => [path, this.#hashOf(path) ?? ""])),
      setup: error === undefined ? { rule, key: "", made: [...ignored, ...unignored] } : undefined,
    });
    return error;
  }

  /** Once the worktree's files are again those that the setup was run for. */
  async noteSetUp(settings: Setting[]): Promise<void> {
    const ledger = this.#read();
    this.#write({
      ...ledger,
      settings,
      setup: { ...ledger.setup!, key: await this.#keyOf(ledger.setup!.rule) },
    });
  }

  /** One that a step has rewritten is that step's work. */
  #untouchedSetupFiles(): string[] {
    return Object.entries(this.#read().unignored)
      .filter(([path, hash]) => hash === "" || hash === this.#hashOf(path))
      .map(([path]) => path);
  }

  #hashOf(path: string): string | undefined {
    const file = join(this.directory, path);
    return existsSync(file) && statSync(file).isFile() ? sha256Hex(readFileSync(file)) : undefined;
  }

  async #untracked(...options: string[]): Promise<string[]> {
    return pathsIn(await this.git.text(["ls-files", "-z", "--others", ...options]));
  }

  async #keyOf({ argv, inputs }: SetupRule): Promise<string> {
    const globs = inputs.map((input) =>
      input.includes("/") ? input.replace(/^\.\/|\/$/g, "") : `**/${input}`,
    );
    const pathspecs = globs.flatMap((glob) => [`:(glob)${glob}`, `:(glob)${glob}/**`]);
    const listing =
      inputs.length > 0
        ? await this.git.text(
            ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...pathspecs],
            GLOBS,
          )
        : "";
    const hash = createHash("sha256").update(
      JSON.stringify([argv, Object.entries(this.#read().copied).sort()]),
    );
    for (const path of [...new Set(pathsIn(listing))].sort()) {
      const content = this.#hashOf(path);
      if (content) hash.update(`${path}\0${content}`);
    }
    return hash.digest("hex");
  }

  #read(): Ledger {
    return existsSync(this.#file)
      ? JSON.parse(readFileSync(this.#file, "utf8"))
      : { copied: {}, unignored: {} };
  }

  #write(ledger: Ledger): void {
    writeFileSync(`${this.#file}.new`, JSON.stringify(ledger), { flush: true });
    renameSync(`${this.#file}.new`, this.#file);
  }
}
