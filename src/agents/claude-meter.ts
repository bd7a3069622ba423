import { sumOf, tokensIn, type Usage } from "../plan/usage.js";
import type { Thread } from "./agent.js";
import { type Fields, fieldsOf, numberOf, textOf } from "./events.js";
import { usageSince } from "./usage.js";

/** The blocks of messages that are under way side by side, as those of subagents are, arrive mixed. */
const MOST_OPEN_MESSAGES = 32;

/** Fresh input, cache reads, cache writes and output, as a message and as `modelUsage` name them. */
type Counters = [string, string, string, string];
const PER_MESSAGE: Counters = [
  "input_tokens",
  "cache_read_input_tokens",
  "cache_creation_input_tokens",
  "output_tokens",
];
const PER_MODEL: Counters = [
  "inputTokens",
  "cacheReadInputTokens",
  "cacheCreationInputTokens",
  "outputTokens",
];

function tokensOf(reports: Fields[], [input, read, written, output]: Counters): Usage | undefined {
  if (!reports.some((report) => numberOf(report[input]) !== undefined)) return undefined;
  const sum = (key: string): number =>
    reports.reduce((total, report) => total + (numberOf(report[key]) ?? 0), 0);
  return {
    input_tokens: sum(input) + sum(read) + sum(written),
    output_tokens: sum(output),
    cached_tokens: sum(read),
  };
}

const modelsOf = (result: Fields): Fields[] => Object.values(fieldsOf(result.modelUsage)).map(fieldsOf);

/** Counts what one turn of Claude Code uses. */
export class ClaudeMeter {
  /** By message id: each block of a message is an event that repeats the message's usage. */
  readonly #open = new Map<string | undefined, Usage | undefined>();
  /** Of the messages that `#open` no longer holds. */
  #earlier?: Usage;
  /** This turn's own share so far. */
  usage?: Usage;

  /** `inherited` is the total of the conversation that this turn forks. */
  constructor(private readonly inherited?: Usage) {}

  count({ id, usage }: Fields): void {
    this.#open.set(textOf(id), tokensOf([fieldsOf(usage)], PER_MESSAGE));
    if (this.#open.size > MOST_OPEN_MESSAGES) {
      const [oldest] = this.#open.keys();
      this.#earlier = sumOf(this.#earlier, this.#open.get(oldest));
      this.#open.delete(oldest);
    }
    this.usage = sumOf(this.#earlier, ...this.#open.values());
  }

  /** Takes the closing event's figures. Returns the CLI's total, which includes what was inherited. */
  settle(result: Fields): Usage | undefined {
    const own = tokensOf([fieldsOf(result.usage)], PER_MESSAGE) ?? this.usage;
    // `modelUsage` also counts the calls that the CLI makes on the side, as the cost does.
    const tokens = tokensOf(modelsOf(result), PER_MODEL) ?? own;
    const cost = numberOf(result.total_cost_usd);
    const total = cost === undefined ? tokens : { ...tokens, cost_usd: cost };
    // Counters that hold no more than this turn's input have started again from zero.
    const carriesOver = (tokens?.input_tokens ?? 0) > (own?.input_tokens ?? 0);
    this.usage = carriesOver ? usageSince(this.inherited, total) : total;
    return total;
  }

  /** The last request holds the whole conversation. The totals count it once for every request. */
  contextOf(result: Fields, model = ""): Thread["context"] {
    const own = fieldsOf(fieldsOf(result.modelUsage)[model]);
    const window = numberOf(own.contextWindow) ?? numberOf(modelsOf(result).at(-1)?.contextWindow);
    const last = [...this.#open.values()].at(-1);
    return window && last ? { tokens: tokensIn(last), window } : undefined;
  }
}
