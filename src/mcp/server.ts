import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { InvalidFiles, Refusal } from "../operations/errors.js";
import { type Caller, callOperation, operationsFor } from "../operations/registry.js";
import { CallToolRequestSchema, ListToolsRequestSchema, Server, StdioServerTransport } from "./sdk.js";
import { toolOf } from "./tools.js";

/** A result and not a protocol error, so that the model reads it and can do better. */
function failure(error: unknown): CallToolResult {
  const text = JSON.stringify({
    error: error instanceof Error ? error.message : String(error),
    hint:
      error instanceof Refusal ? error.hint : "if the cause is not clear, `horde doctor` checks the setup",
    diagnostics: error instanceof InvalidFiles ? error.diagnostics : undefined,
  });
  return { content: [{ type: "text", text }], isError: true };
}

/** Serves on stdin and stdout, and returns when stdin closes. Calls under way are still answered. */
export async function serve(caller: Caller, version: string): Promise<void> {
  const server = new Server({ name: "horde", version }, { capabilities: { tools: {} } });
  const closed = new AbortController();
  server.setRequestHandler(ListToolsRequestSchema, async () => ({
    tools: await Promise.all(
      [...(await operationsFor(caller.env))].map(([name, entry]) => toolOf(name, entry)),
    ),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, request) => {
    const signal = AbortSignal.any([closed.signal, request.signal]);
    try {
      const { text } = await callOperation(params.name, params.arguments ?? {}, { ...caller, signal });
      return { content: [{ type: "text", text }] };
    } catch (error) {
      return failure(error);
    }
  });
  server.onerror = ({ message }) =>
    process.stderr.write(`horde mcp: ${message}\n  hint: send one JSON-RPC message on each line\n`);
  const ended = new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
  await server.connect(new StdioServerTransport());
  await ended;
  closed.abort();
}
