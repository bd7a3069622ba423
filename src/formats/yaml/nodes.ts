/** Walks over a parsed document's nodes, through its aliases. */
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type YAMLMap,
} from "yaml";
import type { Finding, KeyPath } from "../../compiler/diagnostic.js";
import { LARGEST_FILE } from "../text-file.js";

export { parseDocument } from "yaml";

const DEEPEST = 64;
/** What a node weighs, in characters, against the limit on what aliases add. */
const NODE_WEIGHT = 64;

export class Fault {
  constructor(
    readonly node: Node,
    readonly finding: Finding,
  ) {}
}

/** Weighs the document as it would be with its aliases written out, without writing them out. Returns their targets. */
export function checkShape(root: unknown): Map<unknown, Node> {
  const anchors = new Map<string, Node>();
  const sizes = new Map<Node, { weight: number; depth: number }>();
  const targets = new Map<unknown, Node>();
  let added = 0;
  const tooLarge = (node: Node, message: string, hint: string): Fault =>
    new Fault(node, { code: "too-large", message, hint });
  const sizeOf = (node: unknown, level: number): { weight: number; depth: number } => {
    if (!isNode(node)) return { weight: 0, depth: 0 };
    let size = { weight: NODE_WEIGHT + (isScalar(node) ? (node.source?.length ?? 0) : 0), depth: 0 };
    if (isAlias(node)) {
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
    for (const item of isCollection(node) ? node.items : []) {
      if (isPair(item) && isCollection(item.key))
        throw new Fault(item.key, {
          code: "syntax",
          message: "YAML reads this as a mapping with a mapping or a list for a key",
          hint: "put a value that starts with {{ in quotes",
        });
      if (isPair(item) && isScalar(item.key) && item.key.value === "__proto__")
        throw new Fault(item.key, {
          code: "invalid-value",
          message: "a key may not be __proto__",
          hint: "rename it",
        });
      for (const part of isPair(item) ? [item.key, item.value] : [item]) {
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
export function finder(
  document: Document,
  targets: Map<unknown, Node>,
): (path: KeyPath) => { key?: Node; value?: Node } {
  const pairIn = (map: unknown, name: string): YAMLMap["items"][number] | undefined => {
    const node = targets.get(map) ?? map;
    if (isSeq(node)) return node.items.map((item) => pairIn(item, name)).find(Boolean);
    if (!isMap(node)) return undefined;
    const named = (wanted: string) => node.items.find(({ key }) => isScalar(key) && key.source === wanted);
    return named(name) ?? pairIn(named("<<")?.value, name);
  };
  return (path) => {
    let found: { key?: Node; value?: Node } = { value: document.contents as Node };
    for (const part of path) {
      const node = targets.get(found.value) ?? found.value;
      const next = isSeq(node)
        ? typeof part === "number" && { value: node.items[part] }
        : pairIn(node, String(part));
      if (!next || !(next.value || "key" in next)) break;
      found = next as typeof found;
    }
    return { key: found.key, value: targets.get(found.value) ?? found.value };
  };
}
