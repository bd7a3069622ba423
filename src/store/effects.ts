import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "better-sqlite3";
import { sha256Hex } from "../plan/hash.js";
import type { Json } from "../plan/plan.js";
import { acquire, type Lock } from "./lock.js";

const PATIENCE_MS = 100;

/** Work that must not be done twice, by any task or process, with what it gave. */
export class Effects {
  constructor(
    private readonly database: Database,
    private readonly lockFolder: string,
  ) {}

  /** Work that gives undefined has not been done. So it is with a wait for another's that `signal` ends. */
  async once(
    key: string[],
    signal: AbortSignal,
    work: () => Promise<Json | undefined>,
  ): Promise<{ value?: Json; isKnown?: true }> {
    const hash = sha256Hex(JSON.stringify(key));
    const lockFile = join(this.lockFolder, hash);
    let lock: Lock | undefined;
    while (!lock && !signal.aborted) lock = await acquire(lockFile, PATIENCE_MS);
    if (!lock) return {};
    try {
      const known = this.database.prepare("SELECT json FROM effects WHERE key = ?").pluck().get(hash) as
        | string
        | undefined;
      const value: Json | undefined = known === undefined ? await work() : JSON.parse(known);
      if (value === undefined) return {};
      if (known === undefined)
        this.database
          .prepare("INSERT INTO effects VALUES (?, ?, ?)")
          .run(hash, JSON.stringify(value), Date.now());
      // With the row in place, nothing is left for a lock to guard.
      rmSync(lockFile, { force: true });
      return { value, isKnown: known === undefined ? undefined : true };
    } finally {
      lock.release();
    }
  }
}
