/** The most output that is kept as a value. The log keeps all of it. */
export const OUTPUT_LIMIT = 8 * 1024 * 1024;
export const OVER_LIMIT = `more than ${OUTPUT_LIMIT / 2 ** 20} MiB`;
const TAIL_BYTES = 4000;

/** Keeps a stream whole up to the limit, and past it only its start. */
export class Capture {
  /** Chunks are copied into it: kept themselves, they would wait long for the garbage collector. */
  #bytes = Buffer.alloc(0);
  #size = 0;

  add(chunk: Buffer): void {
    if (this.overflowed) return;
    const size = this.#size + chunk.length;
    if (size > this.#bytes.length && this.#bytes.length < OUTPUT_LIMIT) {
      const larger = Buffer.allocUnsafe(Math.min(4 * size, OUTPUT_LIMIT));
      this.#bytes.copy(larger, 0, 0, this.#size);
      this.#bytes = larger;
    }
    chunk.copy(this.#bytes, this.#size);
    this.#size = size;
  }

  clear(): void {
    this.#size = 0;
  }

  get overflowed(): boolean {
    return this.#size > OUTPUT_LIMIT;
  }

  text(): string {
    const kept = this.#bytes.toString("utf8", 0, this.overflowed ? TAIL_BYTES : this.#size);
    return this.overflowed ? `${kept}\n[... cut: ${OVER_LIMIT} in all]` : kept;
  }
}

/** Keeps the end of a stream, where a failing program says why. */
export class Tail {
  #bytes: Buffer = Buffer.alloc(0);
  #cut = false;

  add(chunk: Buffer): void {
    this.#cut ||= this.#bytes.length + chunk.length > TAIL_BYTES;
    this.#bytes = Buffer.concat([this.#bytes, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
  }

  text(): string {
    return (this.#cut ? "[...] " : "") + this.#bytes.toString().trimEnd();
  }
}

/** Splits a stream into lines, less the empty ones. Of a line past the output limit, `onLongLine` gets the start, at once. */
export class Lines {
  readonly #line = new Capture();

  constructor(
    private readonly onLine: (line: string) => void,
    private readonly onLongLine?: (start: string) => void,
  ) {}

  /** A chunk is one read, and so far shorter than the limit. */
  add(chunk: Buffer): void {
    const [first, last] = [chunk.indexOf(10), chunk.lastIndexOf(10)];
    if (first >= 0) {
      this.#extend(chunk.subarray(0, first));
      this.end();
      for (const line of chunk.toString("utf8", first + 1, last).split("\n")) if (line) this.onLine(line);
    }
    this.#extend(chunk.subarray(last + 1));
  }

  end(): void {
    const line = this.#line.overflowed ? "" : this.#line.text();
    this.#line.clear();
    if (line) this.onLine(line);
  }

  #extend(part: Buffer): void {
    if (this.#line.overflowed) return;
    this.#line.add(part);
    if (this.#line.overflowed) this.onLongLine?.(this.#line.text());
  }
}
