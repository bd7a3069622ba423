export type Code =
  | "syntax"
  | "unknown-key"
  | "missing-key"
  | "invalid-value"
  | "misplaced-key"
  | "missing-input"
  | "unknown-input"
  | "duplicate-step"
  | "unknown-step"
  | "cycle"
  | "unknown-template"
  | "duplicate-template"
  | "recursive-template"
  | "bad-reference"
  | "unknown-role"
  | "fallback-cycle"
  | "unreachable-step"
  | "unsafe-substitution"
  | "unsupported-flow"
  | "too-large"
  | "lock-mismatch";

export type KeyPath = (string | number)[];

/** A part of a string value. Quotes and escapes only push it further into the file than `offset`. */
export interface Fragment {
  text: string;
  offset: number;
}

/** A place in a document. Lines and columns cost a second parse, so they are worked out only for a report. */
export interface Site {
  /** If it leads nowhere, its longest prefix that exists is meant. */
  path: KeyPath;
  /** Point at the key, not its value. */
  key?: true;
  /** Point at this part of the value. */
  fragment?: Fragment;
  /** For a document that has no structure to walk. */
  position?: { line: number; column: number };
}

export interface Span {
  /** Both count from 1. */
  line: number;
  column: number;
  /** The line, or for a long one the part of it around the problem. */
  excerpt: string;
  /** Where in the excerpt the problem lies. */
  underline: { start: number; length: number };
}

export interface Source {
  /** Relative to the repository, if it lies inside it. */
  file: string;
  locator(): Promise<(site: Site) => Span>;
}

export interface Place {
  source: Source;
  site: Site;
}

export interface Finding {
  severity?: "warning";
  code: Code;
  message: string;
  /** A function where finding it is costly: only the problems that are shown call it. */
  hint: string | (() => string);
}

export interface Problem extends Finding, Place {
  /** The inclusions that led to the file, innermost first. */
  via?: readonly Place[];
}

/** Records a finding at a site of the document being checked. */
export type Report = (site: Site, finding: Finding) => void;

export interface Diagnostic extends Span {
  severity: "error" | "warning";
  code: Code;
  message: string;
  file: string;
  hint: string;
  included_from: { file: string; line: number; column: number }[];
}

export const isError = (problem: Finding): boolean => problem.severity === undefined;

/** Searching for the nearest name is linear in the number of names, so it has a budget. */
const MOST_SEARCHED_HINTS = 200;

/** Gives problems their positions, drops repeats, and sorts them by place. */
export async function locateAll(problems: readonly Problem[]): Promise<Diagnostic[]> {
  const locators = new Map<Source, (site: Site) => Span>();
  const locate = async ({ source, site }: Place): Promise<Span> => {
    if (!locators.has(source)) locators.set(source, await source.locator());
    return locators.get(source)!(site);
  };
  const found = new Map<string, Diagnostic>();
  let searches = 0;
  for (const problem of problems) {
    const { code, message, source, severity = "error" } = problem;
    const span = await locate(problem);
    const identity = [source.file, span.line, span.column, message].join(":");
    if (found.has(identity)) continue;
    const chain = [];
    for (const place of problem.via ?? []) {
      const { line, column } = await locate(place);
      chain.push({ file: place.source.file, line, column });
    }
    let { hint } = problem;
    if (typeof hint !== "string") hint = searches++ < MOST_SEARCHED_HINTS ? hint() : "check its spelling";
    found.set(identity, { severity, code, message, file: source.file, ...span, hint, included_from: chain });
  }
  return [...found.values()].sort((a, b) =>
    a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1,
  );
}
