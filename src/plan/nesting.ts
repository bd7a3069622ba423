/** Checking and writing JSON recurse, so a value that is nested without end would overflow the stack. */
export const DEEPEST_JSON = 200;

export function isTooDeep(value: unknown, room = DEEPEST_JSON): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (room === 0) return true;
  if (Array.isArray(value))
    return value.some((item) => typeof item === "object" && isTooDeep(item, room - 1));
  for (const key in value) if (isTooDeep(value[key as keyof object], room - 1)) return true;
  return false;
}
