import * as z from "zod/mini";
import type { Diagnostic } from "../compiler/diagnostic.js";
import type { Plan } from "../plan/plan.js";
import { checkInput, placeKeys, placeOf } from "./operation.js";
import { Project } from "./project.js";
import { EXAMPLE_OBJECTIVE, templateKey, valueKeys } from "./values.js";

const compileInput = z.strictObject({ ...placeKeys, ...valueKeys, template: templateKey });
export type CompileInput = z.infer<typeof compileInput>;
export interface Compiled {
  plan: Plan;
  plan_hash: string;
  /** The canonical JSON that `plan_hash` is the SHA-256 of. */
  bytes: string;
  /** Warnings only: errors are thrown as `InvalidFiles`. */
  diagnostics: Diagnostic[];
}

/** The plan that `run` would pin for the same input. */
export async function compile(raw: CompileInput): Promise<Compiled> {
  const input = checkInput(compileInput, raw);
  const { plan, hash, bytes, diagnostics } = await new Project(placeOf(input)).pin(
    input.template,
    input,
    EXAMPLE_OBJECTIVE,
  );
  return { plan, plan_hash: hash, bytes, diagnostics };
}
