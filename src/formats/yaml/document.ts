import type { Node } from "yaml";
import type { Finding, KeyPath, Problem, Report, Site, Source } from "../../compiler/diagnostic.js";
import { isTable } from "../is-table.js";
import { positionAt, type Range, sourceOf, type TextFile, withoutBom } from "../text-file.js";
import { inYamlTerms, syntaxHint } from "./wording.js";

export interface YamlDocument {
  /** Absent if the file is not a YAML mapping; `problems` then says why. */
  data?: Record<string, unknown>;
  source: Source;
  problems: Problem[];
  /** Adds to `problems`. */
  report: Report;
  /** A scalar as it was typed, so that `007` and `1.10` stay what they are. */
  spellingAt(path: KeyPath): string | undefined;
}

export async function parseYaml(file: string, content: TextFile): Promise<YamlDocument> {
  // Not "yaml" itself: imported late, that CommonJS package has no named exports in the library's bundle.
  const { checkShape, Fault, finder, parseDocument } = await import("./nodes.js");
  const text = withoutBom(content.text);
  const problems: Problem[] = [];
  const documentOf = (source: Source): YamlDocument => ({
    source,
    problems,
    spellingAt: () => undefined,
    report: (site, { message, hint, ...finding }) =>
      problems.push({
        ...finding,
        message: inYamlTerms(message),
        hint: typeof hint === "string" ? inYamlTerms(hint) : hint,
        source,
        site,
      }),
  });
  const unparsed = (
    offset: number | undefined,
    finding: Finding,
    site: Site = { path: [] },
  ): YamlDocument => {
    const broken = documentOf(sourceOf(file, text));
    broken.report(offset === undefined ? site : { ...site, position: positionAt(text, offset) }, finding);
    return broken;
  };
  if (content.fault) return unparsed(undefined, content.fault, content.fault.site);
  const stray = text.search(/[\0\r]/);
  const document = parseDocument(text, {
    merge: true,
    prettyErrors: false,
    resolveKnownTags: false,
    logLevel: "silent",
  });
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error?.code === "RESOURCE_EXHAUSTION")
    return unparsed(error.pos[0], {
      code: "too-large",
      message: "the file is nested too deeply",
      hint: "flatten it",
    });
  if (error || stray >= 0) {
    const message = `invalid YAML: ${error?.code === "MULTIPLE_DOCS" ? "the file holds more than one document" : (error?.message ?? "a control character")}`;
    return unparsed(error?.pos[0] ?? stray, { code: "syntax", message, hint: syntaxHint(text) });
  }
  let [targets, data]: [Map<unknown, Node>, unknown] = [new Map(), undefined];
  try {
    targets = checkShape(document.contents);
    data = document.toJS({ maxAliasCount: -1 });
  } catch (thrown) {
    if (thrown instanceof Fault) return unparsed(thrown.node.range![0], thrown.finding);
    return unparsed(0, {
      code: "syntax",
      message: `invalid YAML: ${(thrown as Error).message}`,
      hint: "check what << merges",
    });
  }
  if (!isTable(data))
    return unparsed(0, {
      code: "invalid-value",
      message: data === null ? "the file is empty" : "the file is not a mapping of keys to values",
      hint: "start it with a line such as `name: value`",
    });
  const find = finder(document, targets);
  const rangeOf = (site: Site): Range => {
    const { key, value } = find(site.path);
    const [start, end] = ((site.key && key) || value || key)!.range!;
    return [start, end];
  };
  return {
    ...documentOf(sourceOf(file, text, async () => rangeOf)),
    data,
    spellingAt: (path) => (find(path).value as { source?: string } | undefined)?.source,
  };
}
