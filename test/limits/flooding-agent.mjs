// An agent of any kind that prints `bytes` in some shape, answers, and then lingers if asked to.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [kind, shape, bytes, lingers] = process.argv.slice(2);
const ANSWER = JSON.stringify({ result: "the end", accepted: true });
const line = (event) => `${JSON.stringify(event)}\n`;
const update = (update) =>
  line({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "s", update } });
let id = 0;

const say = {
  claude: (text) =>
    line({
      type: "assistant",
      message: { id: `m${id++}`, content: [{ type: "text", text }], usage: { input_tokens: 1 } },
    }),
  codex: (text) => line({ type: "item.completed", item: { type: "agent_message", text } }),
  acp: (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } }),
}[kind];
const toolOutput = {
  claude: (content) => line({ type: "user", message: { content: [{ type: "tool_result", content }] } }),
  codex: (text) =>
    line({ type: "item.completed", item: { type: "command_execution", aggregated_output: text } }),
  acp: (text) =>
    update({
      sessionUpdate: "tool_call",
      toolCallId: `c${id++}`,
      title: "a call",
      content: [{ type: "content", content: { type: "text", text } }],
    }),
}[kind];

const BINARY = randomBytes(65_536);
const PIECES = {
  lines: () => `${"y".repeat(15)}\n`.repeat(4096),
  endless: () => "x".repeat(65_536),
  binary: () => BINARY,
  stderr: () => `${process.env.TOKEN} ${"x".repeat(1000)}\n`.repeat(64),
  messages: () => say("x".repeat(20_000)),
  tools: () => toolOutput("x".repeat(100_000)),
  "long-tool": () => toolOutput("x".repeat(bytes)),
  "long-refusal": () => say(ANSWER) + say(JSON.stringify({ result: "x".repeat(bytes), accepted: false })),
};

function flood() {
  for (let written = 0; written < bytes; ) {
    const piece = PIECES[shape]();
    writeFileSync(shape === "stderr" ? 2 : 1, piece);
    written += piece.length;
  }
  writeFileSync(1, "\n");
}

if (lingers) setInterval(() => {}, 1000);
if (kind === "acp") {
  for await (const request of createInterface({ input: process.stdin })) {
    const { id, method } = JSON.parse(request);
    if (method === "session/prompt") {
      flood();
      if (shape !== "long-refusal") writeFileSync(1, toolOutput("") + say(ANSWER));
    }
    const result = { protocolVersion: 1, sessionId: "s", stopReason: "end_turn" };
    writeFileSync(1, line({ jsonrpc: "2.0", id, result }));
  }
} else {
  flood();
  const ending = {
    claude: () => line({ type: "result", subtype: "success", is_error: false, result: ANSWER }),
    codex: () => (shape === "long-refusal" ? "" : say(ANSWER)) + line({ type: "turn.completed" }),
    command: () => ANSWER,
  };
  writeFileSync(1, ending[kind]());
}
