import type { Conditions } from "../scheduler/waiting.js";

/** What drives a task's scheduler for its owner. */
export interface Engine {
  readonly conditions: Omit<Conditions, "now">;
  /** Resolves once the task is under way. */
  open?(): Promise<void>;
  /** Until the task ends, waits or is stopped. */
  run(signal?: AbortSignal): Promise<void>;
  close?(): Promise<void>;
}
