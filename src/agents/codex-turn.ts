import type { Usage } from "../plan/usage.js";
import { contentOf, type Fields, fieldsOf, listOf, numberOf, textOf, wordsOf } from "./events.js";
import { type Failure, isTransient, type Unavailable } from "./failure.js";
import type { Transcript } from "./transcript.js";
import type { Turn } from "./turn.js";
import { usageSince } from "./usage.js";

/** Codex counts cached input as part of the input, and reports no cost. */
export function codexUsageOf(report: unknown): Usage | undefined {
  const { input_tokens, output_tokens, cached_input_tokens } = fieldsOf(report);
  if (numberOf(input_tokens) === undefined) return undefined;
  return {
    input_tokens: numberOf(input_tokens),
    output_tokens: numberOf(output_tokens),
    cached_tokens: numberOf(cached_input_tokens),
  };
}

/** Codex's own words. What follows them, or stands in their place, is the provider's and may say anything. */
const STATUS = /^(?:unexpected status|exceeded retry limit, last status:) (\d{3})\b/;

function failureOf(error: Fields): Failure {
  const message = textOf(error.message) ?? "the turn failed";
  const status = STATUS.exec(message)?.[1];
  return { message, status: status ? Number(status) : undefined };
}

/** Reads the events of `codex exec --json`. */
export class CodexTurn implements Turn {
  readonly reply: Turn["reply"] = { text: "" };
  readonly dispensable = /"type":\s*"(command_execution|mcp_tool_call|file_change|reasoning)"/;
  ending?: Turn["ending"];
  retrying?: string;
  unavailable?: Unavailable;
  thread?: string;
  total?: Usage;

  /** `inherited` is the total of the conversation that this turn forks. */
  constructor(
    private readonly transcript: Transcript,
    private readonly inherited?: Usage,
  ) {}

  take(event: Fields): void {
    const item = fieldsOf(event.item);
    switch (event.type) {
      case "thread.started":
        this.thread = textOf(event.thread_id);
        break;
      case "item.started":
        if (item.type === "command_execution") this.transcript.note("tool", wordsOf(item.command));
        break;
      case "item.completed":
        this.#onItem(item);
        break;
      case "error":
        // Not fatal: only `turn.failed` is.
        this.retrying = textOf(event.message);
        this.transcript.note("error", this.retrying ?? "");
        break;
      case "turn.completed":
        this.total = codexUsageOf(event.usage);
        this.reply.usage = usageSince(this.inherited, this.total);
        this.ending = "completed";
        break;
      case "turn.failed":
        this.ending = failureOf(fieldsOf(event.error));
        this.unavailable = isTransient(this.ending.status) ? {} : undefined;
        break;
    }
  }

  #onItem(item: Fields): void {
    this.retrying = undefined;
    const failed = item.status === "failed" || item.status === "declined";
    switch (item.type) {
      case "agent_message":
        this.reply.text = textOf(item.text) ?? "";
        this.transcript.say(this.reply.text);
        break;
      case "command_execution": {
        const output = textOf(item.aggregated_output) ?? "";
        if (failed)
          this.transcript.note(
            "tool error",
            `${item.status}, exit code ${wordsOf(item.exit_code)}\n${output}`,
          );
        else this.transcript.note("output", output);
        break;
      }
      case "file_change": {
        const changes = listOf(item.changes).map(({ kind, path }) => `${wordsOf(kind)} ${wordsOf(path)}`);
        this.transcript.note(failed ? "tool error" : "tool", changes.join("\n"));
        break;
      }
      case "mcp_tool_call":
        this.transcript.note(
          "tool",
          `${wordsOf(item.server)}.${wordsOf(item.tool)} ${JSON.stringify(item.arguments ?? {})}`,
        );
        this.transcript.note(
          failed ? "tool error" : "output",
          textOf(fieldsOf(item.error).message) ?? contentOf(fieldsOf(item.result).content),
        );
        break;
      case "web_search":
        this.transcript.note("tool", `web search ${wordsOf(item.query)}`);
        break;
      case "error":
        this.transcript.note("warning", wordsOf(item.message));
        break;
    }
  }
}
