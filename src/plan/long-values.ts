/** Handing a value to MiniJinja copies it. Each item of a list may read that whole list, so long values are handed over once. */
import type { Environment } from "minijinja-js";
import type { Json } from "./plan.js";

const LONG = 100;
/** How far inside a name a long value is looked for. */
const DEEPEST = 4;
const MOST_KEPT = 32;
const ASSIGNABLE = /^(?!(true|false|none|loop|self)$)[a-z_]\w*$/i;

export class LongValues {
  /** The global that holds each. */
  readonly #globals = new Map<Json, string>();

  constructor(private readonly environment: Environment) {}

  /** What to render in place of these two: statements in front of the source put each name together again. */
  shared(source: string, names: Record<string, Json>): [source: string, names: Json] {
    if (this.#globals.size > MOST_KEPT) {
      for (const name of this.#globals.values()) this.environment.removeGlobal(name);
      this.#globals.clear();
    }
    const short = { ...names };
    let count = 0;
    const pass = (value: Json): string => {
      short[`__short${++count}`] = value;
      return `__short${count}`;
    };
    const statements = Object.entries(names).map(([name, value]) => {
      const expression = ASSIGNABLE.test(name) && this.#expressionFor(value, pass, DEEPEST);
      if (!expression) return "";
      delete short[name];
      return `{% set ${name} = ${expression} %}`;
    });
    return [statements.join("") + source, short];
  }

  /** Undefined if nothing in the value is long. */
  #expressionFor(value: Json, pass: (short: Json) => string, depth: number): string | undefined {
    if (typeof value !== "object" || value === null || depth < 0) return undefined;
    if (this.#globals.has(value) || Object.keys(value).length >= LONG) return this.#globalFor(value);
    const entries = Object.entries(value);
    const inner = entries.map(([, item]) => this.#expressionFor(item, pass, depth - 1));
    if (inner.every((each) => each === undefined)) return undefined;
    const items = entries.map(([, item], at) => inner[at] ?? pass(item));
    return Array.isArray(value)
      ? `[${items.join(", ")}]`
      : `{ ${entries.map(([key], at) => `${pass(key)}: ${items[at]}`).join(", ")} }`;
  }

  #globalFor(value: Json): string {
    if (!this.#globals.has(value)) {
      const name = `__long${this.#globals.size}`;
      this.environment.addGlobal(name, value);
      this.#globals.set(value, name);
    }
    return this.#globals.get(value)!;
  }
}
