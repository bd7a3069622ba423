import type { Json } from "../../plan/plan.js";
import { Refusal } from "../../plan/refusal.js";
import type { AgentRequest, WorkerTool } from "../agent.js";
import type { Fields } from "../events.js";

/** A tool as the model is told of it. */
export type Offer = Omit<WorkerTool, "call">;

export interface Call {
  id: string;
  name: string;
  /** The raw text, if it was not JSON. */
  input: unknown;
}

export type ArgumentTypes = Record<string, { type: string; items?: { type: string }; description?: string }>;

/** One of the five tools that a step lists. Every parameter is required. */
export interface WorktreeTool<Input = Fields> {
  description: string;
  parameters: ArgumentTypes;
  /** Throws a Refusal, having changed nothing. */
  run(input: Input, request: AgentRequest): Json | Promise<Json>;
}

function hasType(value: unknown, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  if (value === null) return type === "null";
  return (Array.isArray(value) ? "array" : typeof value) === type;
}

export const isObject = (value: unknown): value is Fields => hasType(value, "object");

/** Names every fault at once, to save the model a round for each. */
export function checkArguments(input: Fields, parameters: ArgumentTypes, required: string[]): void {
  const faults = Object.entries(parameters).flatMap(([name, { type, items }]) => {
    const wanted = items ? `${type} of ${items.type}s` : type;
    if (!Object.hasOwn(input, name)) return required.includes(name) ? `"${name}" (${wanted}) is missing` : [];
    const value = input[name];
    const fits =
      hasType(value, type) && (!items || (value as unknown[]).every((item) => hasType(item, items.type)));
    return fits ? [] : `"${name}" must be of type ${wanted}`;
  });
  const unknown = Object.keys(input).filter((name) => !Object.hasOwn(parameters, name));
  faults.push(...unknown.map((name) => `"${name}" is not an argument`));
  if (faults.length > 0)
    throw new Refusal(
      faults.join(", "),
      `call it again; its arguments are ${Object.keys(parameters).join(", ")}`,
    );
}
