type Table = Record<string, unknown>;

let [lastKeys, lastSorted]: [string[], string[]] = [[], []];

/** Sorting costs more than all the rest, and neighbours mostly have the same keys. */
function sorted(keys: string[]): string[] {
  if (keys.length !== lastKeys.length || keys.some((key, at) => key !== lastKeys[at]))
    [lastKeys, lastSorted] = [keys, keys.toSorted()];
  return lastSorted;
}

function withKeysSorted(table: Table): Table {
  const given = Object.keys(table);
  const keys = sorted(given);
  // An object lists keys that are array indices first, whatever order they were added in.
  if (/^\d/.test(given[0]!) || Object.hasOwn(table, "__proto__"))
    return new Proxy({ ...table }, { ownKeys: () => keys });
  const copy: Table = {};
  for (const key of keys) copy[key] = table[key];
  return copy;
}

/** The value with every object's keys in order. Parts that are in order already are not copied. */
function inOrder(value: object): object {
  if (Array.isArray(value)) {
    let items = value;
    for (let at = 0; at < value.length; at++) {
      const item = value[at];
      const ordered = typeof item === "object" && item !== null ? inOrder(item) : item;
      if (ordered === item) continue;
      if (items === value) items = value.slice();
      items[at] = ordered;
    }
    return items;
  }
  let table = value as Table;
  let last = "";
  let isSorted = true;
  for (const key in value) {
    isSorted &&= last <= key;
    last = key;
    const member = table[key];
    const ordered = typeof member === "object" && member !== null ? inOrder(member) : member;
    if (ordered === member) continue;
    if (table === value) table = { ...table };
    table[key] = ordered;
  }
  return isSorted ? table : withKeysSorted(table);
}

/** RFC 8785 JSON: no white space, keys in UTF-16 order. Undefined members are left out. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(typeof value === "object" && value !== null ? inOrder(value) : value);
}
