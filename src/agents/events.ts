import { isTooDeep } from "../plan/nesting.js";

/** A CLI's events change between releases, so every field is checked where it is read. */
export type Fields = Record<string, unknown>;

export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function numberOf(value: unknown): number | undefined {
  return Number.isFinite(value) ? (value as number) : undefined;
}

/** Any field, to show it. `String` throws on an object that has a key "toString". */
export function wordsOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** For the runner's `canSkip`: a line that is no event, or one of those that cannot hold the answer. */
export const noiseOr =
  (dispensable: RegExp) =>
  (start: string): boolean =>
    !start.startsWith("{") || dispensable.test(start);

/** A tool's output, which is text or a list of blocks. */
export function contentOf(value: unknown): string {
  return (
    textOf(value) ??
    listOf(value)
      .flatMap((block) => textOf(block.text) ?? [])
      .join("\n")
  );
}

/** Nothing for a line that is not a JSON object. */
export function parseEvent(line: string): Fields | undefined {
  try {
    const event = line.startsWith("{") ? JSON.parse(line) : undefined;
    return isTooDeep(event) ? undefined : event;
  } catch {
    return undefined;
  }
}
