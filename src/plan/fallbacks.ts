import type { Fallbacks } from "./plan.js";

/** `role`, then each role that takes over from the one before it. Stops short of a repeat. */
export function fallbackChain(role: string, fallbacks: Fallbacks): string[] {
  const chain = new Set([role]);
  for (const current of chain) if (Object.hasOwn(fallbacks, current)) chain.add(fallbacks[current]!);
  return [...chain];
}

/** The circle that leads from `role` back to itself, if there is one. */
export function fallbackCycle(role: string, fallbacks: Fallbacks): string[] | undefined {
  const chain = fallbackChain(role, fallbacks);
  return fallbacks[chain.at(-1)!] === role ? [...chain, role] : undefined;
}
