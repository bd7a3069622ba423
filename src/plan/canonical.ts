type Table = Record<string, unknown>;

/** An object lists keys that are array indices first, whatever order they were added in. */
const MAY_BE_REORDERED = /^(\d|__proto__$)/;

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
  let [last, isSorted] = ["", true];
  for (const key in value) {
    isSorted &&= last <= key;
    last = key;
    const member = table[key];
    const ordered = typeof member === "object" && member !== null ? inOrder(member) : member;
    if (ordered === member) continue;
    if (table === value) table = { ...table };
    table[key] = ordered;
  }
  if (isSorted) return table;
  const keys = Object.keys(table).sort();
  if (keys.some((key) => MAY_BE_REORDERED.test(key))) return new Proxy({ ...table }, { ownKeys: () => keys });
  const sorted: Table = {};
  for (const key of keys) sorted[key] = table[key];
  return sorted;
}

/** RFC 8785 JSON: no white space, keys in UTF-16 order. Undefined members are left out. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(typeof value === "object" && value !== null ? inOrder(value) : value);
}
