import type { KeyPath, Report, Site } from "../../compiler/diagnostic.js";
import { suggest } from "../../plan/nearest.js";
import { quote } from "../../plan/refusal.js";
import type { YamlDocument } from "../yaml/document.js";
import type { Pipeline } from "./pipeline.js";

const PLACEHOLDER = /\{\{\s*inputs\.([\p{L}\p{M}\p{N}_-]+)\s*\}\}/gu;

/** As Python spells it, since conditions compare with that. */
export const booleanText = (value: boolean): string => (value ? "True" : "False");

/** Every input is text. */
export function inputText(document: YamlDocument, path: KeyPath, value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "boolean") return booleanText(value);
  if (typeof value === "number") return document.spellingAt(path) ?? String(value);
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The values of a pipeline's inputs, and the texts that use them. */
export class Inputs {
  readonly values = new Map<string, string>();
  readonly #used = new Set<string>();

  constructor(
    private readonly pipeline: Pipeline,
    given: Record<string, string>,
    private readonly report: Report,
  ) {
    for (const [name, input] of Object.entries(pipeline.inputs)) {
      if (input.default !== undefined) this.values.set(name, input.default);
      else if (input.required && !Object.hasOwn(given, name))
        this.#missing(name, { path: ["inputs", name], key: true });
    }
    for (const [name, value] of Object.entries(given)) this.values.set(name, value);
  }

  #isDeclared(name: string): boolean {
    return Object.hasOwn(this.pipeline.inputs, name);
  }

  #missing(name: string, site: Site): void {
    this.report(site, {
      code: "missing-input",
      message: `the input ${quote(name)} has no value`,
      hint: `pass --var ${name}=VALUE, or give it a default`,
    });
  }

  #unknown(name: string, site: Site, isAllowed: boolean): void {
    this.report(site, {
      ...(isAllowed && { severity: "warning" }),
      code: "unknown-input",
      message: `the file declares no input ${quote(name)}`,
      hint: suggest(name, Object.keys(this.pipeline.inputs), "declare it under inputs"),
    });
  }

  /** Whether some input has this value. */
  has(value: string): boolean {
    return value === "" || [...this.values.values()].includes(value);
  }

  /** For a condition, in which an input without a value is empty. */
  read(name: string, site: Site): string {
    this.#used.add(name);
    const { version } = this.pipeline;
    if (!this.#isDeclared(name) && (version === 2 || !this.values.has(name)))
      this.#unknown(name, site, version === 1);
    return this.values.get(name) ?? "";
  }

  /** One pass, so that a value is never taken for a placeholder. */
  fill(text: string, path: KeyPath): string {
    return text.replace(PLACEHOLDER, (whole, name: string, offset: number) => {
      const site = { path, fragment: { text: whole, offset } };
      this.#used.add(name);
      if (!this.#isDeclared(name)) {
        if (this.pipeline.version === 2 || !this.values.has(name)) this.#unknown(name, site, false);
      } else if (!this.values.has(name) && !this.pipeline.inputs[name]!.required) this.#missing(name, site);
      return this.values.get(name) ?? whole;
    });
  }

  /** For the keys that only version 2 fills in. */
  fillIn2(text: string, path: KeyPath): string {
    if (this.pipeline.version === 2) return this.fill(text, path);
    if (text.search(PLACEHOLDER) >= 0)
      this.report(
        { path },
        {
          severity: "warning",
          code: "invalid-value",
          message: "version 1 leaves {{ inputs.NAME }} as it is here",
          hint: "write the value out",
        },
      );
    return text;
  }

  /** Once all texts have been filled in. Version 1 takes an undeclared input, so there only one that nothing uses is suspect. */
  checkGiven(): void {
    const isFirst = this.pipeline.version === 1;
    for (const name of this.values.keys())
      if (!this.#isDeclared(name) && !this.#used.has(name))
        this.#unknown(name, { path: ["inputs"], key: true }, isFirst);
  }
}
