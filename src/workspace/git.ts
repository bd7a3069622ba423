import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../plan/refusal.js";
import type { Env } from "../process/environment.js";
import { NoRoom, refuseIfFull } from "./room.js";

/** Horde's own calls run nothing of the user's, ask nothing, and leave what they write on disk. */
const CONFIG = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.fsync=committed",
  "core.fsyncMethod=batch",
  "core.safecrlf=false",
  "commit.gpgSign=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "submodule.recurse=false",
  "merge.directoryRenames=false",
  "i18n.commitEncoding=UTF-8",
  "core.quotePath=true",
  "core.useReplaceRefs=false",
  "diff.suppressBlankEmpty=false",
].flatMap((setting) => ["-c", setting]);

/** Set when horde is started from a git hook or alias, where they describe that other command. */
const INHERITED =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|NAMESPACE|PREFIX|GRAFT_FILE|SHALLOW_FILE|REFLOG_ACTION|DIFF_OPTS|\w+_PATHSPECS|(AUTHOR|COMMITTER)_DATE)$/;

const OUT_OF_ROOM =
  /^(?!remote:).*(No space left on device|Out of diskspace|Disk quota exceeded|File too large|File size limit exceeded).*$/m;

/** In a chain, the object name that the command before printed. No real argument can be this. */
export const PREVIOUS_OUTPUT = "\0";

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Env;
  /** Exit codes that are answers, besides 0. */
  allow?: number[];
  /** It talks to a remote, and may have to ask the user for a password. */
  interactive?: true;
  /** Not for an interactive call. */
  timeoutSeconds?: number;
}

export interface GitResult {
  code: number;
  /** One character per byte, since file names need not be UTF-8. `decode` makes text of it. */
  bytes: string;
}

export const decode = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

export class GitError extends Refusal {
  constructor(
    command: string,
    readonly stderr: string,
  ) {
    super(`git ${command} failed: ${stderr}`, "fix what git reports, then try again", "failed");
  }
}

export class Git {
  private constructor(
    private readonly cwd: string,
    private readonly env: NodeJS.ProcessEnv,
    /** The repository's, which may lie on another disk than a worktree. */
    private readonly root = cwd,
  ) {}

  static in(directory: string, hostEnv: NodeJS.ProcessEnv): Git {
    const kept = Object.entries(hostEnv).filter(([name]) => !INHERITED.test(name));
    return new Git(directory, {
      ...Object.fromEntries(kept),
      LC_ALL: "C",
      GIT_TERMINAL_PROMPT: "0",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_LITERAL_PATHSPECS: "1",
    });
  }

  with(env: Env, directory = this.cwd): Git {
    return new Git(directory, { ...this.env, ...env }, this.root);
  }

  run(args: string[], options?: GitOptions): Promise<GitResult> {
    return this.#spawn(
      args.find((arg) => /^[a-z-]+$/.test(arg) && arg[0] !== "-")!,
      "git",
      [...CONFIG, ...args],
      options,
    );
  }

  /**
   * Runs commands until one fails, and returns their output joined. Starting a process
   * costs Node more than most of these commands take, so one shell starts them all.
   */
  chain(commands: string[][], options?: GitOptions): Promise<GitResult> {
    let position = 0;
    const parameter = (arg: string): string =>
      arg === PREVIOUS_OUTPUT ? '"$output"' : `"\${${++position}}"`;
    const lines = commands.map((args, index) => {
      const line = `git ${CONFIG.join(" ")} ${args.map(parameter).join(" ")}`;
      return commands[index + 1]?.includes(PREVIOUS_OUTPUT) ? `output=$(${line}) && echo "$output"` : line;
    });
    const args = [
      "-c",
      lines.join(" && "),
      "sh",
      ...commands.flat().filter((arg) => arg !== PREVIOUS_OUTPUT),
    ];
    return this.#spawn(commands.map(([name]) => name).join(" or "), "/bin/sh", args, options);
  }

  async #spawn(
    name: string,
    program: string,
    args: string[],
    { input, env, allow = [], interactive, timeoutSeconds }: GitOptions = {},
  ): Promise<GitResult> {
    const { execa } = await import("execa");
    const child = execa(program, args, {
      cwd: this.cwd,
      env: { ...this.env, ...(interactive && { GIT_TERMINAL_PROMPT: undefined }), ...env },
      extendEnv: false,
      ...(input === undefined ? { stdin: "ignore" } : { input }),
      encoding: "buffer",
      stripFinalNewline: false,
      maxBuffer: 2 ** 29,
      reject: false,
      // Ctrl-C goes to the terminal's whole group, and must not cut a git command in half.
      detached: !interactive,
    });
    let isOverdue = false;
    // The whole group, since a transport that hangs would keep git's pipes open.
    const giveUp = (): void => {
      isOverdue = child.exitCode === null && process.kill(-child.pid!, "SIGTERM");
    };
    const timer = timeoutSeconds === undefined ? undefined : setTimeout(giveUp, timeoutSeconds * 1000);
    const result = await child.finally(() => clearTimeout(timer));
    if (isOverdue) throw new GitError(name, `no answer within ${timeoutSeconds} s`);
    const code = result.exitCode ?? -1;
    const stderr = Buffer.from(result.stderr ?? []).toString();
    // Whatever its exit code: that may be one of the allowed answers, and a forced checkout ends well without its files.
    const lack = result.signal === "SIGXFSZ" ? "File size limit exceeded" : OUT_OF_ROOM.exec(stderr)?.[0];
    if (lack) throw new NoRoom(`git ${name} ran out of disk space: ${lack} (in ${this.root})`);
    if (/^(error|fatal): /m.test(stderr))
      refuseIfFull([this.cwd, this.env.GIT_COMMON_DIR ?? join(this.root, ".git")]);
    if (code === 0 || allow.includes(code))
      return { code, bytes: Buffer.from(result.stdout).toString("latin1") };
    if (result.code === "ENOENT" && existsSync(this.cwd))
      throw new Refusal("git was not found", "install git 2.38 or later, and put it on PATH");
    throw new GitError(
      name,
      stderr.trim() || String(result.originalMessage || `it ended with ${result.signal ?? `code ${code}`}`),
    );
  }

  /** The output as text, without its last line break. */
  async text(args: string[], options?: GitOptions): Promise<string> {
    return decode((await this.run(args, options)).bytes).replace(/\n$/, "");
  }
}
