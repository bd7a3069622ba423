import { closeSync, openSync, readSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import type { AttemptId } from "../../../plan/attempt.js";
import { attemptFolder, READABLE_FILES } from "../../../steps/context.js";
import type { Parcel } from "../../../workspace/parcels.js";

const MIB = 2 ** 20;
const [FIRST_BYTES, LAST_BYTES] = [15 * MIB, MIB];

function slice(file: string, start: number, end: number): Buffer {
  const [descriptor, bytes] = [openSync(file, "r"), Buffer.alloc(end - start)];
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** An attempt's log and prompts, in the pieces by which they have grown. Of a long one, the middle stays behind. */
export class LogPieces {
  readonly #sent = new Map<string, number>();
  readonly folder: string;

  constructor(
    private readonly taskFolder: string,
    id: AttemptId,
    private readonly worker: string,
  ) {
    this.folder = attemptFolder(taskFolder, id);
  }

  /** `markSent` is for once they are in origin. */
  next(isLast: boolean): { files: Parcel["files"]; markSent(): void } {
    const files: Parcel["files"] = [];
    const reached = new Map<string, number>();
    for (const file of READABLE_FILES.map((name) => join(this.folder, name))) {
      const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
      const [start, end] = [this.#sent.get(file) ?? 0, Math.min(size, FIRST_BYTES)];
      const add = (offset: number, content: Buffer): number =>
        files.push([
          `evidence/${relative(this.taskFolder, file)}@${offset}-${offset + content.length}`,
          content,
        ]);
      if (end > start) add(start, slice(file, start, end));
      reached.set(file, end);
      if (!isLast || size <= FIRST_BYTES) continue;
      const from = Math.max(FIRST_BYTES, size - LAST_BYTES);
      const gap =
        from > FIRST_BYTES
          ? `\n[horde] ${from - FIRST_BYTES} bytes are left out here, since they did not fit through origin from ${this.worker}\n`
          : "";
      add(FIRST_BYTES, Buffer.concat([Buffer.from(gap), slice(file, from, size)]));
    }
    const markSent = (): void => {
      for (const [file, end] of reached) this.#sent.set(file, end);
    };
    return { files, markSent };
  }
}
