import { messageOf, Refusal } from "../plan/refusal.js";

export interface Check {
  /** What was checked, such as `git` or `role worker`. */
  name: string;
  /** Only `failed` means that a run would be refused. */
  status: "ok" | "info" | "warning" | "failed";
  detail: string;
  /** What to do. Every warning and failure has one. */
  hint?: string;
}

export type Verdict = Omit<Check, "name">;

/** Runs one check. What would have refused a run is its failure. */
export async function check(name: string, examine: () => Verdict | Promise<Verdict>): Promise<Check> {
  try {
    return { name, ...(await examine()) };
  } catch (error) {
    return error instanceof Refusal
      ? { name, status: "failed", detail: error.message, hint: error.hint }
      : { name, status: "failed", detail: messageOf(error), hint: "fix that, then run `horde doctor` again" };
  }
}
