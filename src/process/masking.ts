const MASK = "***";
/** Shorter values are too likely to be ordinary words. */
const SHORTEST_SECRET = 8;

/** Bytes as one character each, so that string search works on any encoding. */
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

function anyOf(texts: string[]): RegExp {
  return new RegExp(texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g");
}

export interface MaskStream {
  /** The masked bytes that are safe to pass on. What may be the start of a secret is held back. */
  write(chunk: Buffer): Buffer;
  end(): Buffer;
}

/** Hides secrets in text and in byte streams. */
export class Masker {
  readonly #secrets: string[];

  constructor(values: Iterable<string>) {
    const secrets = [...values].filter((value) => value.length >= SHORTEST_SECRET);
    // Agents report through JSON, where quotes and line breaks are escaped.
    const spellings = new Set(secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]));
    this.#secrets = [...spellings].sort((a, b) => b.length - a.length);
  }

  with(...secrets: string[]): Masker {
    return new Masker([...this.#secrets, ...secrets]);
  }

  text(text: string): string {
    return this.#secrets.length === 0 ? text : text.replace(anyOf(this.#secrets), MASK);
  }

  /** For parsed JSON, in whose source an escape such as `\/` may have hidden a secret. */
  json<T>(value: T): T {
    if (this.#secrets.length === 0) return value;
    return JSON.parse(JSON.stringify(value), (_, part) =>
      typeof part === "string" ? this.text(part) : part,
    );
  }

  stream(): MaskStream {
    if (this.#secrets.length === 0) return { write: (chunk) => chunk, end: () => Buffer.alloc(0) };
    const secrets = this.#secrets.map(asBytes).sort((a, b) => b.length - a.length);
    const pattern = anyOf(secrets);
    const release = (bytes: string): Buffer => Buffer.from(bytes.replace(pattern, MASK), "latin1");
    let held = "";
    return {
      write(chunk) {
        const bytes = held + chunk.toString("latin1");
        let cut = Math.max(0, bytes.length - secrets[0]!.length + 1);
        const matches = [...bytes.matchAll(pattern)];
        for (; cut < bytes.length; cut++) {
          const rest = bytes.slice(cut);
          const insideMatch = matches.some(
            ({ index, 0: found }) => index < cut && cut < index + found.length,
          );
          if (
            !insideMatch &&
            secrets.some((secret) => secret.length > rest.length && secret.startsWith(rest))
          )
            break;
        }
        held = bytes.slice(cut);
        return release(bytes.slice(0, cut));
      },
      end: () => release(held),
    };
  }
}
