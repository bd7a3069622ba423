/** Writing JSON recurses, so a value that a process nests without end would overflow the stack. */
export const DEEPEST_JSON = 200;

export function isTooDeep(value: unknown, room = DEEPEST_JSON): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((item) => isTooDeep(item, room - 1));
}
