type Made<Makers extends Record<string, () => unknown>> = {
  [Key in keyof Makers]: ReturnType<Makers[Key]>;
};

/** A table whose values are made when first read. Schemas take time to make, and a file has few of the keys that it could. */
export function onDemand<Makers extends Record<string, () => unknown>>(makers: Makers): Made<Makers> {
  const table = {};
  for (const key in makers) {
    let value: unknown;
    Object.defineProperty(table, key, { enumerable: true, get: () => (value ??= makers[key]!()) });
  }
  return table as Made<Makers>;
}
