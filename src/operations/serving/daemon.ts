/** The one server of a repository that `horde start` and `horde stop` mean. */
import { spawn } from "node:child_process";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256Hex } from "../../plan/hash.js";
import { failure } from "../../plan/refusal.js";
import { acquire, isHeld } from "../../store/lock.js";
import { withStore } from "../lookup.js";
import { type Place, type PlaceInput, placeOf } from "../operation.js";
import { PROGRAM } from "../session.js";

const PATIENCE_MS = 30_000;

interface Daemon {
  url: string;
  token: string;
  pid: number;
}

const fileOf = ({ dataDir, repo }: Place, ending: string): string =>
  join(dataDir, "servers", `${sha256Hex(repo).slice(0, 16)}.${ending}`);

/** The lock says that it lives, so a process id that has gone to another is never signalled. */
function running(place: Place): Daemon | undefined {
  const file = fileOf(place, "json");
  return isHeld(fileOf(place, "lock")) && existsSync(file)
    ? JSON.parse(readFileSync(file, "utf8"))
    : undefined;
}

/** Runs `work` as the daemon. It calls `announce` once it listens. */
export async function asDaemon(
  input: PlaceInput,
  work: (announce: (address: Omit<Daemon, "pid">) => void) => Promise<void>,
): Promise<void> {
  const place = placeOf(input);
  await withStore(place, () => mkdirSync(dirname(fileOf(place, "json")), { recursive: true, mode: 0o700 }));
  const file = fileOf(place, "json");
  if (!isHeld(fileOf(place, "lock"))) rmSync(file, { force: true });
  const lock = await acquire(fileOf(place, "lock"), 250);
  if (!lock)
    throw failure(
      "this repository's daemon is running already",
      "`horde start` prints its address, and `horde stop` ends it",
    );
  try {
    await work((address) => {
      writeFileSync(`${file}.new`, JSON.stringify({ ...address, pid: process.pid }), { mode: 0o600 });
      renameSync(`${file}.new`, file);
    });
  } finally {
    rmSync(file, { force: true });
    lock.release();
  }
}

/** `flags` are those of `horde daemon`. */
export async function startDaemon(
  input: PlaceInput,
  flags: string[],
): Promise<Daemon & { started: boolean; log: string }> {
  const place = placeOf(input);
  const log = fileOf(place, "log");
  const known = running(place);
  if (known) return { ...known, started: false, log };
  await withStore(place, () => mkdirSync(dirname(log), { recursive: true, mode: 0o700 }));
  const output = openSync(log, "w", 0o600);
  const args = [PROGRAM, "daemon", "--repo", place.start, "--data-dir", place.dataDir, ...flags];
  const child = spawn(process.execPath, args, {
    cwd: place.start,
    env: place.env,
    detached: true,
    stdio: ["ignore", "ignore", output],
  });
  closeSync(output);
  child.unref();
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(10)) {
    const daemon = running(place);
    if (daemon) return { ...daemon, started: daemon.pid === child.pid, log };
    if (child.exitCode !== null && !isHeld(fileOf(place, "lock"))) break;
  }
  throw failure(
    `the daemon did not start: ${readFileSync(log, "utf8").trim()}`,
    "run `horde daemon` to watch it",
  );
}

/** Its tasks go on. */
export async function stopDaemon(input: PlaceInput): Promise<{ stopped: boolean }> {
  const place = placeOf(input);
  const daemon = running(place);
  if (!daemon) return { stopped: false };
  process.kill(daemon.pid, "SIGTERM");
  const lock = await acquire(fileOf(place, "lock"), PATIENCE_MS);
  if (!lock)
    throw failure(
      "the daemon does not stop",
      `end it with \`kill -9 ${daemon.pid}\`; its tasks are not affected`,
    );
  lock.release();
  return { stopped: true };
}
