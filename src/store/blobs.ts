import { createHash, randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Blobs } from "../plan/attempt.js";
import { contentHash } from "../plan/hash.js";
import { failure } from "../plan/refusal.js";

function flush(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Files named by their content's hash. Each is on disk before its name is returned, and checked when it is read. */
export class BlobStore implements Blobs {
  constructor(private readonly directory: string) {}

  pathOf(hash: string): string {
    return join(this.directory, hash.replace("sha256:", ""));
  }

  has(hash: string): boolean {
    return existsSync(this.pathOf(hash));
  }

  put(bytes: string | Uint8Array): string {
    const draft = this.#draft();
    try {
      writeFileSync(draft, bytes);
      return this.#keep(draft, contentHash(bytes));
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async putStream(chunks: AsyncIterable<Uint8Array>): Promise<string> {
    const draft = this.#draft();
    const hash = createHash("sha256");
    try {
      writeFileSync(draft, "");
      for await (const chunk of chunks) {
        hash.update(chunk);
        appendFileSync(draft, chunk);
      }
      return this.#keep(draft, `sha256:${hash.digest("hex")}`);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  get(hash: string): string {
    const bytes = this.has(hash) ? readFileSync(this.pathOf(hash)) : undefined;
    if (bytes && contentHash(bytes) === hash) return bytes.toString();
    const fault = bytes ? "does not match its hash: it was changed or damaged" : "is missing";
    throw failure(`the stored content ${hash} ${fault}`, `restore ${this.pathOf(hash)} from a backup`);
  }

  #draft(): string {
    // Blobs without a database count as damage, so a store that was deleted must not come back in part.
    if (existsSync(dirname(this.directory))) mkdirSync(this.directory, { recursive: true });
    return join(this.directory, `draft-${randomUUID()}`);
  }

  #keep(draft: string, hash: string): string {
    flush(draft);
    renameSync(draft, this.pathOf(hash));
    flush(this.directory);
    return hash;
  }
}
