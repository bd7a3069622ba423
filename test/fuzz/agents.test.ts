import fc from "fast-check";
import { expect } from "vitest";
import { ClaudeTurn } from "../../src/agents/claude-turn.js";
import { CodexTurn } from "../../src/agents/codex-turn.js";
import { parseEvent } from "../../src/agents/events.js";
import { describeFailure } from "../../src/agents/failure.js";
import { Transcript } from "../../src/agents/transcript.js";
import { Lines } from "../../src/process/capture.js";
import { Masker } from "../../src/process/masking.js";
import { judgeReply } from "../../src/steps/verdict.js";
import { chunkSizes, chunksOf, fuzz, soup } from "./runs.js";

function linesOf(bytes, sizes) {
  const found = [];
  const lines = new Lines((line) => found.push(line));
  for (const chunk of chunksOf(bytes, sizes)) lines.add(chunk);
  lines.end();
  return found;
}

function read(Turn, events, sizes = [40], lineEnd = "\n") {
  const turn = new Turn(new Transcript({ log() {}, masker: new Masker([]) }));
  const text = events
    .map((event) => (typeof event === "string" ? event : JSON.stringify(event)))
    .join(lineEnd);
  for (const event of linesOf(Buffer.from(text), sizes).map(parseEvent)) if (event) turn.take(event);
  return turn;
}

fuzz(
  "a stream has the lines of its whole text",
  500,
  fc.tuple(soup(["\n", "a", "😀", "\r", "語"], 60), chunkSizes),
  ([text, sizes]) => expect(linesOf(Buffer.from(text), sizes)).toEqual(text.split("\n").filter(Boolean)),
);

const SECRETS = ["abababab", "ababababé/c", 'bé/c"bé/c'];
fuzz(
  "a stream is masked like its whole text, and no spelling of a secret is left",
  500,
  fc.tuple(soup([...SECRETS, "a", "ab", "é/c", 'b\\u00e9/c\\"b\\u00e9/c', 'bé\\/c\\"bé\\/c']), chunkSizes),
  ([text, sizes]) => {
    const masker = new Masker(SECRETS);
    const stream = masker.stream();
    const chunks = chunksOf(Buffer.from(text), sizes).map(stream.write);
    const masked = Buffer.concat([...chunks, stream.end()]).toString();
    expect(masked).toBe(masker.text(text));
    const decoded = JSON.parse(`"${masked.replace(/(?<!\\)"/g, '\\"')}"`);
    expect(SECRETS.filter((secret) => decoded.includes(secret))).toEqual([]);
  },
);

const prose = soup(["Done.", " ", "\n", "{ ", "}", '5" ', "`code`", "```\n", "[x] ", "語😀", "it's"]).map(
  (text) => `${text}.`,
);
const noise = fc.constantFrom("", "warning: slow", '{"type":"resu', "[1]", "null", { type: "new_kind" });

fuzz(
  "Claude's answer and usage survive noise, repeats, CRLF and any chunks",
  100,
  fc.tuple(
    fc.array(fc.tuple(fc.nat(999), prose, noise), { minLength: 1, maxLength: 50, size: "max" }),
    prose,
    chunkSizes,
  ),
  ([messages, answer, sizes]) => {
    const events = messages.flatMap(([input_tokens, text, other], index) => {
      const message = { id: `m${index}`, content: [{ type: "text", text }], usage: { input_tokens } };
      return [{ type: "assistant", message }, other, { type: "assistant", message }];
    });
    expect(read(ClaudeTurn, events, sizes).ending).toBeUndefined();
    const result = { type: "result", subtype: "success", is_error: false, result: answer };
    const input_tokens = messages.reduce((sum, [tokens]) => sum + tokens, 0);
    expect(read(ClaudeTurn, [...events, result], sizes, "\r\n")).toMatchObject({
      ending: "completed",
      reply: { text: answer, usage: { input_tokens } },
    });
  },
);

fuzz(
  "Codex's answer is its last message",
  100,
  fc.tuple(fc.array(fc.tuple(prose, noise), { minLength: 1 }), chunkSizes),
  ([messages, sizes]) => {
    const events = messages.flatMap(([text, other]) => [
      { type: "item.completed", item: { type: "agent_message", text } },
      other,
    ]);
    expect(read(CodexTurn, events, sizes).ending).toBeUndefined();
    expect(read(CodexTurn, [...events, { type: "turn.completed" }], sizes, "\r\n")).toMatchObject({
      ending: "completed",
      reply: { text: messages.at(-1)[0] },
    });
  },
);

const wrong = fc.constantFrom(null, true, -1, "", "constructor", [], [null], {}, { toString: 1 }, [
  { toString: 1 },
]);
/** The value with any of its parts replaced by one of another type. */
function damaged(value) {
  const parts = Array.isArray(value)
    ? fc.tuple(...value.map(damaged))
    : typeof value === "object"
      ? fc.record(Object.fromEntries(Object.entries(value).map(([key, item]) => [key, damaged(item)])))
      : fc.constant(value);
  return fc.oneof({ arbitrary: parts, weight: 3 }, { arbitrary: wrong, weight: 1 });
}
const usage = { input_tokens: 1, output_tokens: 1 };
const ITEMS = ["agent_message", "command_execution", "file_change", "mcp_tool_call", "web_search", "error"];
const item = {
  text: "t",
  command: "c",
  status: "failed",
  exit_code: 1,
  server: "s",
  tool: "t",
  query: "q",
  message: "m",
};
const EVENTS = [
  {
    type: "system",
    subtype: "init",
    model: "m",
    session_id: "s",
    mcp_servers: [{ name: "horde", status: "failed" }],
  },
  {
    type: "assistant",
    message: { id: "m", usage, content: [{ type: "tool_use", name: "n", input: {} }, { text: "t" }] },
  },
  { type: "user", message: { content: [{ type: "tool_result", content: [{ text: "t" }] }] } },
  { subtype: "api_retry", attempt: 1, max_retries: 2, error: "e", error_status: 401 },
  {
    type: "result",
    subtype: "error",
    is_error: true,
    errors: ["e"],
    usage,
    permission_denials: [{ tool_name: "n" }],
  },
  ...ITEMS.map((type) => ({
    type: "item.completed",
    item: { type, ...item, changes: [{ kind: "k", path: "p" }] },
  })),
  { type: "item.started", item: { type: "command_execution", command: "c" } },
  { type: "turn.failed", error: { message: "m" }, usage },
];

fuzz(
  "events of any shape neither crash a reader nor complete its turn",
  300,
  fc.array(fc.oneof(...EVENTS.map(damaged))),
  (events) => {
    for (const Turn of [ClaudeTurn, CodexTurn]) {
      const { ending, reply } = read(Turn, events);
      expect(ending).not.toBe("completed");
      if (ending) expect(describeFailure("cli", ending, "sign in")).not.toContain("native code");
      expect(Object.values(reply.usage ?? {}).every(Number.isFinite)).toBe(true);
    }
  },
);

const ASKED = { acceptance: ["it works"] };
const report = soup(["{", "}", '"', "\\", "\n```\n", "`", "[", '{"accepted": true}', "é"]);
const written = (accepted) =>
  fc
    .tuple(report, fc.constantFrom(0, 2), fc.boolean())
    .map(([result, indent, isFirst]) =>
      JSON.stringify(isFirst ? { accepted, result } : { result, accepted }, null, indent),
    );

fuzz(
  "the last verdict counts, whatever prose is around it",
  500,
  fc.tuple(fc.boolean().chain(written), prose, fc.boolean().chain(written), prose),
  ([first, between, last, after]) => {
    const { result, accepted } = JSON.parse(last);
    const draft = judgeReply(`${first}\n${between}\n${last}\n${after}`, ASKED);
    expect([draft.result.result, draft.error === undefined]).toEqual([result, accepted]);
  },
);

fuzz(
  "a refusal that is cut off or damaged never lets an earlier example pass",
  500,
  fc.tuple(
    written(true),
    written(false),
    fc.nat(),
    fc.constantFrom(undefined, "", '"', "}", "{", "\\", "`", "\n"),
  ),
  ([example, refusal, place, swap]) => {
    const at = 1 + (place % (refusal.length - 1));
    const broken = refusal.slice(0, at) + (swap === undefined ? "" : swap + refusal.slice(at + 1));
    // With its key misspelt, it is no verdict at all.
    fc.pre(swap === undefined || /"accepted": ?false/.test(broken));
    expect(judgeReply(`For example ${example}\nMy verdict: ${broken}`, ASKED).error).toBeDefined();
  },
);
