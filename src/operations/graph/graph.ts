import * as z from "zod/mini";
import { checkInput } from "../operation.js";
import { findPlan, targetKeys } from "../plan.js";
import { drawingOf } from "./drawing.js";
import { dot, mermaid, text } from "./languages.js";
import { svg } from "./svg.js";

const LANGUAGES = { text, mermaid, dot, svg };
export const GRAPH_FORMATS = ["text", "mermaid", "dot", "svg"] as const;

export const graphInput = z.strictObject({ ...targetKeys, format: z.optional(z.enum(GRAPH_FORMATS)) });
export type GraphInput = z.infer<typeof graphInput>;

/** Draws a template, a stored plan, or a task with its steps' states. */
export async function graph(raw: GraphInput): Promise<string> {
  const input = checkInput(graphInput, raw);
  const lines = await LANGUAGES[input.format ?? "text"](drawingOf(await findPlan(input)));
  return `${lines.join("\n")}\n`;
}
