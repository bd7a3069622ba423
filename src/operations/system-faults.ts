import { join } from "node:path";
import { messageOf, Refusal } from "../plan/refusal.js";
import { codeOf, damaged, isCorruption } from "../store/damage.js";
import { NoRoom, refuseIfFull } from "../workspace/room.js";
import type { Place } from "./operation.js";

/** Throws an error from work on the store or a task, as a Refusal if the disk or the store is its cause. */
export function throwWithCause(error: unknown, { dataDir, repo }: Place): never {
  if (error instanceof Refusal) throw error;
  const [code, message] = [codeOf(error), messageOf(error)];
  if (isCorruption(error)) throw damaged(join(dataDir, "store", "horde.db"), message);
  refuseIfFull([dataDir, repo]);
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL)$/.test(code)) throw new NoRoom(`no space is left: ${message}`);
  // SQLite does not pass on which of these it was.
  if (code === "EFBIG" || code.startsWith("SQLITE_IOERR"))
    throw new NoRoom(
      `cannot write in ${dataDir}, whose disk is full or failing, or has a quota or a file size limit: ${message}`,
    );
  throw error;
}
