import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const GRACE_MS = 3000;
const POLL_MS = 10;
/** Looking for so many ids is cheaper than listing all processes. */
const FEW_IDS = 64;
/** No system gives out all of its process ids in less. */
const FASTEST_WRAP_MS = 1000;
const hasProc = process.platform === "linux";

/** The processes that one command started. */
export interface Family {
  /** Its process group. */
  leader?: number;
  /** A `NAME=value` in its environment. On Linux this finds the members that left the group. */
  marker: string;
  /** Process ids have not wrapped round since it began, so its members' follow the leader's. */
  isInOrder?: boolean;
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    // The process has ended, or is another user's.
    return "";
  }
}

/** The fields of /proc/PID/stat from the state on. The name before them may hold anything. */
function statFields(pid: number): string[] {
  const stat = readProc(`${pid}/stat`);
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

const lastId = (): number => Number(readProc("loadavg").split(" ")[4]);

/** Looks at the process ids until the function that it returns is called. That says whether they have only grown. */
export function watchIds(leader: number): () => boolean {
  let [last, lookedAt] = [leader, Date.now()];
  const isFresh = (): boolean => Date.now() - lookedAt < FASTEST_WRAP_MS;
  const timer = setInterval(() => {
    const id = lastId();
    if (isFresh() && id >= last) [last, lookedAt] = [id, Date.now()];
    else lookedAt = -Infinity;
  }, FASTEST_WRAP_MS / 2).unref();
  return () => {
    clearInterval(timer);
    return isFresh() && (last === leader || lastId() >= last);
  };
}

/** The ids that members may have. If those are in order, they lie between the leader's and the last one given out. */
function candidates({ leader, isInOrder }: Family): number[] {
  const born = isInOrder ? lastId() - leader! : -1;
  if (born >= 0 && born < FEW_IDS && !signal(-leader!, 0))
    return Array.from({ length: born }, (_, at) => leader! + at + 1).filter((pid) =>
      existsSync(`/proc/${pid}`),
    );
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid >= (born >= 0 ? leader! : 1));
}

function survivors(family: Family): number[] {
  const { leader, marker } = family;
  if (!hasProc) return leader !== undefined && signal(-leader, 0) ? [-leader] : [];
  return candidates(family).filter((pid) => {
    if (pid === process.pid) return false;
    const [state, , group] = statFields(pid);
    if (!state || state === "Z") return false;
    return Number(group) === leader || `\0${readProc(`${pid}/environ`)}`.includes(`\0${marker}\0`);
  });
}

/** Asks the family to end, kills what does not, and returns when none of it is left. */
export async function stopFamily(family: Family): Promise<void> {
  const began = Date.now();
  const asked = new Set<number>();
  // Process ids may wrap round during the wait.
  const waitedFor = { ...family, isInOrder: false };
  for (let left = survivors(family); left.length > 0; left = survivors(waitedFor)) {
    const waited = Date.now() - began;
    // One that outlives SIGKILL is stuck in the kernel or is not ours to signal.
    if (waited > 2 * GRACE_MS) return;
    for (const pid of left) {
      if (waited > GRACE_MS) signal(pid, "SIGKILL");
      else if (!asked.has(pid)) signal(pid, "SIGTERM");
      asked.add(pid);
    }
    await sleep(POLL_MS);
  }
}

/** Tells a process from a later one with the same id. Empty if there is none. */
export function birthOf(pid: number): string {
  if (hasProc) return statFields(pid)[19] ?? "";
  try {
    return execFileSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], {
      encoding: "utf8",
      env: {},
    }).trim();
  } catch {
    return "";
  }
}
