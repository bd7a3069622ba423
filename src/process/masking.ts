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

const unicodeEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Agents report through JSON: as JavaScript, PHP, Python and Go write it, and once more inside an event's string. */
function spellingsOf(secret: string): string[] {
  const json = inJson(secret);
  return [
    secret,
    json,
    json.replaceAll("/", "\\/"),
    json.replace(/[\u0080-\uffff]/g, unicodeEscape),
    json.replace(/[&<>]/g, unicodeEscape),
    inJson(json),
  ];
}

const longestFirst = (texts: Iterable<string>): string[] => [...texts].sort((a, b) => b.length - a.length);

/** Hides secrets in text and in byte streams. */
export class Masker {
  readonly #secrets: string[];
  /** Made when first needed: each attempt has a secret of its own, and most have no text to mask. */
  #spellings: string[] | undefined;
  #pattern: RegExp | undefined;

  constructor(values: Iterable<string>) {
    this.#secrets = [...values].filter((value) => value.length >= SHORTEST_SECRET);
  }

  get #allSpellings(): string[] {
    this.#spellings ??= longestFirst(new Set(this.#secrets.flatMap(spellingsOf)));
    return this.#spellings;
  }

  with(...secrets: string[]): Masker {
    return secrets.length === 0 ? this : new Masker([...this.#secrets, ...secrets]);
  }

  text(text: string): string {
    if (this.#secrets.length === 0 || text === "") return text;
    this.#pattern ??= anyOf(this.#allSpellings);
    return text.replace(this.#pattern, MASK);
  }

  /** For parsed JSON, in whose source an escape such as `\/` may have hidden a secret. */
  json<T>(value: T): T {
    if (this.#secrets.length === 0) return value;
    return JSON.parse(JSON.stringify(value), (_, part) => {
      if (typeof part === "string") return this.text(part);
      if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
      return Object.fromEntries(Object.entries(part).map(([key, item]) => [this.text(key), item]));
    });
  }

  stream(): MaskStream {
    if (this.#secrets.length === 0) return { write: (chunk) => chunk, end: () => Buffer.alloc(0) };
    let stream: MaskStream | undefined;
    return {
      write: (chunk) => {
        stream ??= this.#stream();
        return stream.write(chunk);
      },
      end: () => stream?.end() ?? Buffer.alloc(0),
    };
  }

  #stream(): MaskStream {
    const secrets = longestFirst(this.#allSpellings.map(asBytes));
    const pattern = anyOf(secrets);
    const release = (bytes: string): Buffer => Buffer.from(bytes.replace(pattern, MASK), "latin1");
    const mayGoOn = (rest: string): boolean =>
      secrets.some((secret) => secret.length > rest.length && secret.startsWith(rest));
    let held = "";
    return {
      write(chunk) {
        const bytes = held + chunk.toString("latin1");
        let cut = Math.max(0, bytes.length - secrets[0]!.length + 1);
        const advanceTo = (end: number): void => {
          while (cut < end && !mayGoOn(bytes.slice(cut))) cut++;
        };
        // The cut may not fall inside a whole secret.
        for (const { index, 0: found } of bytes.matchAll(pattern)) {
          advanceTo(index + 1);
          if (cut <= index) break;
          cut = Math.max(cut, index + found.length);
        }
        advanceTo(bytes.length);
        held = bytes.slice(cut);
        return release(bytes.slice(0, cut));
      },
      end: () => release(held),
    };
  }
}
