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
  return typeof value === "number" ? value : undefined;
}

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
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
