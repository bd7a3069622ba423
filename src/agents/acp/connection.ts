import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import type { Exit } from "../../process/runner.js";
import type { AgentRequest } from "../agent.js";
import { type Fields, noiseOr, parseEvent } from "../events.js";
import { programEnv } from "../own-program.js";

/** How long an agent may take to exit once its input has ended. */
const LINGER_MS = 1000;

export interface Connection {
  /** Ends when the process does. */
  stream: Stream;
  /** Resolves once the process, and all that it left running, has ended. */
  close(): Promise<Exit>;
}

/** Starts the agent. Its messages pass through the runner, which masks and records them. */
export function connect(request: AgentRequest): Connection {
  const { program = "", args = [] } = request.executor;
  const { runner, cwd } = request;
  const lingered = new AbortController();
  let input: NodeJS.WritableStream | undefined;
  let inbox: ReadableStreamDefaultController<AnyMessage> | undefined;
  const readable = new ReadableStream<AnyMessage>({
    start(controller) {
      inbox = controller;
    },
    cancel() {
      inbox = undefined;
    },
  });
  const awaited = new Set<unknown>();
  // The SDK would print any other message to the terminal, control characters and all.
  const isExpected = ({ jsonrpc, method, id }: Fields): boolean =>
    Boolean(jsonrpc) && (typeof method === "string" || awaited.delete(id));
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      if ("method" in message && "id" in message) awaited.add(message.id);
      input?.write(`${JSON.stringify(message)}\n`);
    },
  });
  const exit = runner.run({
    argv: [program, ...args],
    cwd,
    env: programEnv(request),
    signal: lingered.signal,
    onInput(stream) {
      input = stream;
    },
    canSkip: noiseOr(/"sessionUpdate":\s*"(?!agent_message_chunk)/),
    onLine(line) {
      const message = parseEvent(line);
      if (message && isExpected(message)) inbox?.enqueue(message as AnyMessage);
      else runner.log(line);
    },
  });
  const hangUp = (): void => inbox?.close();
  exit.then(hangUp, hangUp);
  return {
    stream: { readable, writable },
    close() {
      input?.end();
      const timer = setTimeout(() => lingered.abort(), LINGER_MS);
      return exit.finally(() => clearTimeout(timer));
    },
  };
}
