import type { Document, Node, YAMLMap } from "yaml";
import type { Finding, KeyPath, Problem, Report, Site, Source } from "../../compiler/diagnostic.js";
import { isTable } from "../table.js";
import { LARGEST_FILE, positionAt, type Range, sourceOf, type TextFile, withoutBom } from "../text-file.js";

type Yaml = typeof import("yaml");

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

const DEEPEST = 64;
/** What a node weighs, in characters, against the limit on what aliases add. */
const NODE_WEIGHT = 64;

const TERMS: [RegExp, string][] = [
  [/\ba table\b/g, "a mapping"],
  [/\ban array\b/g, "a list"],
  [/it stands under the right \[header\]/, "it is indented as you meant"],
  [/with \[\[steps\]\], in double brackets/, 'with "- "'],
];
const inYamlTerms = (text: string): string => TERMS.reduce((said, term) => said.replace(...term), text);

const HINTS: [RegExp, string][] = [
  [/\0/, "the file holds NUL bytes, as UTF-16 does; save it as UTF-8"],
  [/\r/, "a line ends in a bare carriage return; save the file with LF or CRLF line ends"],
  [/^(<{7}|={7}|>{7})/m, "the file has a merge conflict marker; resolve the conflict"],
  [/^```/m, "the file has a Markdown code fence; remove it"],
  [
    /^[ -]*[\u00A0\u2000-\u200B\u3000]/m,
    "a line is indented with an invisible or non-breaking space; use plain ones",
  ],
  [
    /^[^"'\n:]*:[\u00A0\u2000-\u200B\u3000]/m,
    "a key has an invisible or non-breaking space after it; use a plain one",
  ],
  [/^ *\t/m, "indent with spaces, not tabs"],
  [/^[^"'\n]*:\s+[\u201C\u2018]/m, "use straight quotes, not typographic ones"],
  [/^[^"'\n]*:\s+\{\{/m, "put a value that starts with {{ in quotes"],
];
const syntaxHint = (text: string): string =>
  HINTS.find(([pattern]) => pattern.test(text))?.[1] ??
  'fix the YAML here; text that holds ": " needs quotes';

class Fault {
  constructor(
    readonly node: Node,
    readonly finding: Finding,
  ) {}
}

/** Weighs the document as it would be with its aliases written out, without writing them out. Returns their targets. */
function checkShape(yaml: Yaml, root: unknown): Map<unknown, Node> {
  const anchors = new Map<string, Node>();
  const sizes = new Map<Node, { weight: number; depth: number }>();
  const targets = new Map<unknown, Node>();
  let added = 0;
  const tooLarge = (node: Node, message: string, hint: string): Fault =>
    new Fault(node, { code: "too-large", message, hint });
  const sizeOf = (node: unknown, level: number): { weight: number; depth: number } => {
    if (!yaml.isNode(node)) return { weight: 0, depth: 0 };
    let size = { weight: NODE_WEIGHT + (yaml.isScalar(node) ? (node.source?.length ?? 0) : 0), depth: 0 };
    if (yaml.isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target)
        throw new Fault(node, {
          code: "syntax",
          message: `no anchor &${node.source} stands before this alias`,
          hint: "add it, or put text that starts with * in quotes",
        });
      if (!sizes.has(target))
        throw tooLarge(node, "this alias stands inside its own anchor, so it never ends", "remove it");
      size = sizes.get(target)!;
      targets.set(node, target);
      added += size.weight;
      if (added > LARGEST_FILE)
        throw tooLarge(
          node,
          "written out, the aliases would make the file larger than 64 MB",
          "use fewer aliases inside anchors",
        );
    } else if (node.anchor) anchors.set(node.anchor, node);
    if (level + size.depth > DEEPEST)
      throw tooLarge(node, `the file is nested more than ${DEEPEST} levels deep`, "flatten it");
    for (const item of yaml.isCollection(node) ? node.items : []) {
      if (yaml.isPair(item) && yaml.isCollection(item.key))
        throw new Fault(item.key, {
          code: "syntax",
          message: "YAML reads this as a mapping with a mapping or a list for a key",
          hint: "put a value that starts with {{ in quotes",
        });
      if (yaml.isPair(item) && yaml.isScalar(item.key) && item.key.value === "__proto__")
        throw new Fault(item.key, {
          code: "invalid-value",
          message: "a key may not be __proto__",
          hint: "rename it",
        });
      for (const part of yaml.isPair(item) ? [item.key, item.value] : [item]) {
        const inner = sizeOf(part, level + 1);
        size = { weight: size.weight + inner.weight, depth: Math.max(size.depth, inner.depth + 1) };
      }
    }
    if (node.anchor) sizes.set(node, size);
    return size;
  };
  sizeOf(root, 0);
  return targets;
}

/** The key and the value that a path leads to, or comes nearest to. */
function finder(
  yaml: Yaml,
  document: Document,
  targets: Map<unknown, Node>,
): (path: KeyPath) => { key?: Node; value?: Node } {
  const pairIn = (map: unknown, name: string): YAMLMap["items"][number] | undefined => {
    const node = targets.get(map) ?? map;
    if (yaml.isSeq(node)) return node.items.map((item) => pairIn(item, name)).find(Boolean);
    if (!yaml.isMap(node)) return undefined;
    const named = (wanted: string) =>
      node.items.find(({ key }) => yaml.isScalar(key) && key.source === wanted);
    return named(name) ?? pairIn(named("<<")?.value, name);
  };
  return (path) => {
    let found: { key?: Node; value?: Node } = { value: document.contents as Node };
    for (const part of path) {
      const node = targets.get(found.value) ?? found.value;
      const next = yaml.isSeq(node)
        ? typeof part === "number" && { value: node.items[part] }
        : pairIn(node, String(part));
      if (!next || !(next.value || "key" in next)) break;
      found = next as typeof found;
    }
    return { key: found.key, value: targets.get(found.value) ?? found.value };
  };
}

export async function parseYaml(file: string, content: TextFile): Promise<YamlDocument> {
  const yaml = await import("yaml");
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
  const document = yaml.parseDocument(text, {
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
    targets = checkShape(yaml, document.contents);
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
  const find = finder(yaml, document, targets);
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
