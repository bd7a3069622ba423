import * as z from "zod/mini";
import { taskKeys } from "./lookup.js";
import { checkInput } from "./operation.js";
import { steer } from "./steer.js";

export const addStepsInput = z.strictObject({
  ...taskKeys,
  /** Each has a template step's keys. */
  steps: z.array(z.record(z.string(), z.unknown())).check(z.minLength(1), z.maxLength(10_000)),
});
export type AddStepsInput = z.infer<typeof addStepsInput>;

export interface Revision {
  task: string;
  revision: number;
  plan_hash: string;
  steps: string[];
  warnings: string[];
}

/** Adds all of the steps or none, as a new plan that names the old one. A task that has ended goes on with them. */
export async function addSteps(raw: AddStepsInput): Promise<Revision> {
  const { steps, ...input } = checkInput(addStepsInput, raw);
  return steer(input, () => ({ kind: "add_steps", steps }));
}
