import { execFileSync } from "node:child_process";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { attempt, scratch, writeFiles } from "../agents/attempt.js";

export const KEY = "dummy-key-for-tests";
export const call = (name, input) => ({ calls: [[name, input]] });
export const complete = call("complete_step", { result: "ok", accepted: true });

const argumentsOf = (input) => (typeof input === "string" ? input : JSON.stringify(input));

/** Each gives a turn as one body, and as the events of a stream. */
const FORMATS = {
  tuara({ text, calls = [], cost, truncated }, round) {
    const tool_calls = calls.map(([name, input], index) => ({
      index,
      id: `c${round}-${index}`,
      type: "function",
      function: { name, arguments: argumentsOf(input) },
    }));
    const message = { role: "assistant", content: text ?? null, tool_calls };
    const finish_reason = truncated ? "length" : calls.length > 0 ? "tool_calls" : "stop";
    const usage = {
      prompt_tokens: 100,
      completion_tokens: 10,
      prompt_tokens_details: { cached_tokens: 40 },
      cost,
    };
    return {
      body: { model: "served", usage, choices: [{ message, finish_reason }] },
      events: [
        { model: "served", choices: [{ delta: message }] },
        { choices: [{ delta: {}, finish_reason }] },
        { choices: [], usage },
      ],
    };
  },
  anthropic({ text, calls = [], truncated }, round) {
    const content = [
      ...(text ? [{ type: "text", text }] : []),
      ...calls.map(([name, input], index) => ({ type: "tool_use", id: `c${round}-${index}`, name, input })),
    ];
    const stop_reason = truncated ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
    const usage = { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 10 };
    const message = { type: "message", id: "m", role: "assistant", model: "served", usage };
    const blocks = content.flatMap((block, index) => [
      { type: "content_block_start", index, content_block: { ...block, text: "", input: {} } },
      {
        type: "content_block_delta",
        index,
        delta: block.text
          ? { type: "text_delta", text: block.text }
          : { type: "input_json_delta", partial_json: argumentsOf(block.input) },
      },
      { type: "content_block_stop", index },
    ]);
    return {
      body: { ...message, content, stop_reason },
      events: [
        { type: "message_start", message },
        ...blocks,
        { type: "message_delta", delta: { stop_reason }, usage },
        { type: "message_stop" },
      ],
    };
  },
};

/** Plays `turns` on loopback, repeating the last. A turn is a reply, an HTTP error, or a handler. */
export async function serve(kind, turns, models) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const send = (status, body, headers) => response.writeHead(status, headers).end(JSON.stringify(body));
    if (request.method === "GET") return send(200, { data: models.map((id) => ({ id })) });
    const body = JSON.parse(Buffer.concat(await request.toArray()));
    const round = requests.push({ ...body, url: request.url, headers: request.headers });
    const turn = turns[Math.min(round, turns.length) - 1];
    if (typeof turn === "function") return turn(response);
    if (turn.status) {
      const error = { type: "error", message: "no", ...turn.error };
      return send(turn.status, { type: "error", error }, turn.headers);
    }
    const reply = FORMATS[kind](turn, round);
    if (!body.stream) return send(200, reply.body);
    const events = turn.edit?.(reply.events) ?? reply.events;
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, base_url: `http://127.0.0.1:${server.address().port}/v1` };
}

/** A repository with a folder around it, for what must stay out of reach. */
export function worktree(files = {}) {
  const outside = writeFiles(scratch(), { "private.txt": "private words\n" });
  const cwd = writeFiles(`${outside}/repo`, files);
  execFileSync("git", ["init", "--quiet"], { cwd });
  return { cwd, outside };
}

/** Runs the native agent against scripted turns. `results` are the tool results in its last request. */
export async function converse(turns, { kind = "tuara", models = [], ...settings } = {}, request = {}) {
  const { requests, base_url } = await serve(kind, turns, models);
  const reply = await attempt(
    { kind, base_url, model: "m", api_key_env: "MODEL_KEY", ...settings },
    { hostEnv: { MODEL_KEY: KEY }, ...request },
  );
  const results = (requests.at(-1)?.messages ?? [])
    .flatMap((message) => (Array.isArray(message.content) ? message.content : message))
    .filter((part) => part.role === "tool" || part.type === "tool_result")
    .map((part) => part.content);
  return { ...reply, requests, results };
}
