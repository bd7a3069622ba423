import type { Provider, ProviderKind, Settings } from "./schema.js";

/** A role with its provider's settings filled in: all that is needed to start its agent. */
export interface Executor extends Omit<Provider, "kind"> {
  role: string;
  provider: string;
  kind: ProviderKind;
}

export function providerOf(settings: Settings, role: string): string {
  return settings.executors[role]?.provider ?? "default";
}

/** The role's provider must have a kind by now. */
export function executorOf(settings: Settings, role: string): Executor {
  const provider = providerOf(settings, role);
  return { ...settings.providers[provider], ...settings.executors[role], role, provider } as Executor;
}

/** How many steps may run at once. */
export function slotsOf(settings: Settings): number {
  return Math.min(settings.concurrency, settings.limits.workers ?? Infinity);
}
