import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { Json } from "../../plan/plan.js";
import { messageOf } from "../../plan/refusal.js";
import type { Env } from "../../process/environment.js";
import { failureOf } from "../command.js";
import type { Attempt } from "../context.js";
import { exactJson } from "../exact-json.js";
import type { ToolOutcome } from "./outcome.js";

/** The attempt's own clock decides. */
const NO_TIMEOUT = { timeout: 2 ** 31 - 1 };

/** Starts the server as one of the attempt's processes, makes the call and stops it. */
export async function callMcpTool(
  attempt: Attempt,
  server: { argv: string[]; cwd: string; env: Env },
): Promise<ToolOutcome> {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { runner, action } = attempt;
  const done = new AbortController();
  let input: NodeJS.WritableStream | undefined;
  const transport: Transport = {
    start: async () => {},
    send: async (message) => void input?.write(`${JSON.stringify(message)}\n`),
    close: async () => done.abort(),
  };
  const ended = runner.run({
    ...server,
    signal: done.signal,
    onInput: (stream) => {
      input = stream;
    },
    onLine(line) {
      try {
        transport.onmessage?.(exactJson(line) ?? JSON.parse(line));
      } catch {
        runner.log(line);
      }
    },
  });
  const client = new Client({ name: "horde", version: "1" });
  const closed = (): void => transport.onclose?.();
  ended.then(closed, closed);
  try {
    await client.connect(transport, NO_TIMEOUT);
    const result = await client.callTool(
      { name: action.tool!, arguments: action.args },
      undefined,
      NO_TIMEOUT,
    );
    const content = (result.content as { text?: string }[]).flatMap(({ text }) => text ?? []).join("\n");
    const error = result.isError ? `${action.tool} failed: ${content}` : undefined;
    return { content, data: result.structuredContent as Json | undefined, error };
  } catch (error) {
    done.abort();
    const exit = await ended;
    const died =
      exit.fault === "was stopped" ? attempt.timedOut() : failureOf(attempt, server.argv[0]!, exit);
    return {
      content: "",
      error: died ?? `${action.tool} failed: ${messageOf(error)}; check its server in your settings`,
    };
  } finally {
    done.abort();
    await ended;
  }
}
