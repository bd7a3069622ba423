import { appendFileSync } from "node:fs";
import type { ToolResultPart } from "ai";
import type { Tool } from "../../plan/action.js";
import type { Json } from "../../plan/plan.js";
import { messageOf, quote, Refusal } from "../../plan/refusal.js";
import type { AgentRequest } from "../agent.js";
import { completionSchema } from "../completion-schema.js";
import type { Fields } from "../events.js";
import { Transcript } from "../transcript.js";
import { commandTool } from "./command-tool.js";
import { readFileTool, writeFileTool } from "./file-tools.js";
import { patchTool } from "./patch-tool.js";
import { Repeats } from "./repeats.js";
import { searchTool } from "./search-tool.js";
import {
  type ArgumentTypes,
  type Call,
  checkArguments,
  isObject,
  type Offer,
  type WorktreeTool,
} from "./tool.js";

const COMPLETE = "complete_step";

const WORKTREE_TOOLS: Record<Tool, WorktreeTool<never>> = {
  read_file: readFileTool,
  search: searchTool,
  write_file: writeFileTool,
  apply_patch: patchTool,
  command: commandTool,
};

interface Entry extends Offer {
  call(input: Fields): Json | Promise<Json>;
}

type Output = { type: "text" | "error-text"; value: string };

function worktreeEntry(name: Tool, request: AgentRequest): Entry {
  const { description, parameters, run } = WORKTREE_TOOLS[name];
  const required = Object.keys(parameters);
  return {
    name,
    description,
    inputSchema: { type: "object", properties: parameters, required, additionalProperties: false },
    call(input) {
      checkArguments(input, parameters, required);
      return run(input as never, request);
    },
  };
}

function completionEntry({ outputTypes }: AgentRequest): Entry {
  const inputSchema = completionSchema(outputTypes) as { properties: ArgumentTypes; required: string[] };
  return {
    name: COMPLETE,
    description:
      "Ends the step. Call it alone, once the other calls have returned. result says what you did or found; accepted is false if the step's criteria are not met.",
    inputSchema,
    call(given) {
      // The schema allows other fields, and nothing could read them.
      const input = Object.fromEntries(
        Object.entries(given).filter(([name]) => Object.hasOwn(inputSchema.properties, name)),
      );
      // A model that gives up should not have to invent outputs.
      const required = input.accepted === false ? ["result"] : inputSchema.required;
      checkArguments(input, inputSchema.properties, required);
      return input as Json;
    },
  };
}

/** The tools of one attempt. It runs a response's calls in order, and keeps the record of them. */
export class Toolbox {
  readonly offers: Entry[];
  readonly #transcript: Transcript;
  readonly #repeats: Repeats;

  constructor(private readonly request: AgentRequest) {
    this.offers = [
      ...[...new Set(request.tools)].map((name) => worktreeEntry(name, request)),
      ...(request.plain ? [] : [...request.workerTools, completionEntry(request)]),
    ];
    this.#transcript = new Transcript(request.runner);
    this.#repeats = new Repeats(request.limits.max_identical_tool_calls);
  }

  async run(calls: Call[], truncated: boolean): Promise<{ results: ToolResultPart[]; completion?: string }> {
    const results: ToolResultPart[] = [];
    for (const call of calls) {
      this.request.signal.throwIfAborted();
      const input = JSON.stringify(call.input ?? null);
      this.#transcript.note("tool", `${call.name} ${input}`);
      const repeated = this.#repeats.refusalOf(call);
      const output = await this.#outputOf(() => {
        if (repeated) throw repeated;
        if (truncated && call === calls.at(-1))
          throw new Refusal(
            "your reply reached its length limit inside this call",
            "send it in smaller parts",
          );
        return this.#invoke(call, calls.length === 1);
      });
      if (!repeated) this.#repeats.add(call, output.value);
      this.#record(call.name, input, output);
      const result = { type: "tool-result", toolCallId: call.id, toolName: call.name } as const;
      // The last call gets a result too: providers refuse to continue a conversation in which one has none.
      if (call.name === COMPLETE && output.type === "text")
        return {
          results: [{ ...result, output: { type: "text", value: "recorded" } }],
          completion: output.value,
        };
      results.push({ ...result, output });
    }
    return { results };
  }

  #invoke({ name, input }: Call, alone: boolean): Json | Promise<Json> {
    const tool = this.offers.find((offer) => offer.name === name);
    if (!tool)
      throw new Refusal(
        `this step has no tool ${quote(name)}`,
        `use one of ${this.offers.map((offer) => offer.name).join(", ")}`,
      );
    if (!isObject(input))
      throw new Refusal("the arguments are not a JSON object", "call it again with valid JSON");
    if (name === COMPLETE && !alone)
      throw new Refusal(
        `${COMPLETE} must be called alone`,
        "read the other calls' results, then call it again",
      );
    return tool.call(input);
  }

  async #outputOf(work: () => Json | Promise<Json>): Promise<Output> {
    const { masker } = this.request.runner;
    try {
      return { type: "text", value: JSON.stringify(masker.json((await work()) ?? null)) };
    } catch (error) {
      return { type: "error-text", value: masker.text(`Error: ${messageOf(error)}`) };
    }
  }

  #record(name: string, input: string, { type, value }: Output): void {
    const { runner, limits } = this.request;
    const ok = type === "text";
    if (!ok || name !== COMPLETE) this.#transcript.note(ok ? "output" : "tool error", value);
    // Decoding as a stream leaves out a character that the cut has split.
    const excerpt = (text: string): string =>
      new TextDecoder().decode(Buffer.from(runner.masker.text(text)).subarray(0, limits.tool_event_bytes), {
        stream: true,
      });
    const event = {
      type: "tool",
      tool: runner.masker.text(name),
      ok,
      arguments: excerpt(input),
      result: excerpt(value),
    };
    appendFileSync(runner.file("events"), `${JSON.stringify(event)}\n`);
  }
}
