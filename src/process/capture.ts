/** The most output that is kept as a value. The log keeps all of it. */
export const OUTPUT_LIMIT = 8 * 1024 * 1024;
const TAIL_BYTES = 4000;

/** Keeps a stream whole up to the limit, and past it only its start. */
export class Capture {
  #chunks: Buffer[] = [];
  #size = 0;

  add(chunk: Buffer): void {
    if (this.overflowed) return;
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.overflowed) this.#chunks = [Buffer.concat(this.#chunks, TAIL_BYTES)];
  }

  get overflowed(): boolean {
    return this.#size > OUTPUT_LIMIT;
  }

  text(): string {
    return Buffer.concat(this.#chunks).toString();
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

/** Splits a stream into lines. A line past the output limit is dropped whole. */
export class Lines {
  #line = new Capture();

  constructor(private readonly onLine: (line: string) => void) {}

  add(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      this.#line.add(chunk.subarray(start, end));
      this.end();
      start = end + 1;
    }
    this.#line.add(chunk.subarray(start));
  }

  end(): void {
    const line = this.#line.overflowed ? "" : this.#line.text();
    this.#line = new Capture();
    if (line !== "") this.onLine(line);
  }
}
