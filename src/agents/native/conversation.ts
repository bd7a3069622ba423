import { readFileSync } from "node:fs";
import type { ModelMessage } from "ai";
import { messageOf, Refusal } from "../../plan/refusal.js";
import { sumOf } from "../../plan/usage.js";
import type { AgentReply, AgentRequest } from "../agent.js";
import { writePrompt } from "../prompt.js";
import { type Answer, ask } from "./ask.js";
import { refusalIn } from "./bounded-response.js";
import { connect, type Model } from "./connect.js";
import { providerErrorOf } from "./provider-error.js";
import { giveUp, waitToRetry } from "./retry.js";
import { Toolbox } from "./toolbox.js";

type Ending = Partial<Pick<AgentReply, "text" | "error" | "unavailable" | "outOfBudget">>;

const STOPPED: Ending = { error: "the agent was stopped" };
const OUT_OF_BUDGET: Ending = {
  error:
    "the task's budget is spent; raise it with `horde resume --budget-usd`, `--budget-tokens` or `--budget-seconds`",
  outOfBudget: true,
};

/** One attempt's exchange with a model: ask, run the tools that it calls, ask again. */
export class Conversation {
  readonly #messages: ModelMessage[];
  readonly #toolbox: Toolbox;
  readonly #reply: AgentReply = { text: "" };
  #model?: Model;

  constructor(private readonly request: AgentRequest) {
    this.#messages = [
      ...((request.thread?.messages ?? []) as ModelMessage[]),
      { role: "user", content: readFileSync(writePrompt(request), "utf8") },
    ];
    this.#toolbox = new Toolbox(request);
  }

  async run(): Promise<AgentReply> {
    const { signal, runner } = this.request;
    const ending = await this.#converse().catch((error): Ending => {
      if (signal.aborted) return STOPPED;
      if (error instanceof Refusal) return { error: runner.masker.text(messageOf(error)) };
      throw error;
    });
    if (ending.error) runner.log(`[error] ${ending.error}`);
    else if (this.request.session) this.#reply.thread = { messages: this.#messages };
    return { ...this.#reply, ...ending };
  }

  async #converse(): Promise<Ending> {
    const rounds = this.request.limits.max_tool_rounds;
    for (let round = 0; round < rounds; round++) {
      this.#checkCostCap();
      const answer = await this.#answer(round > 0);
      if (!("calls" in answer)) return answer;
      this.#record(answer);
      this.#messages.push(...answer.messages);
      if (answer.calls.length === 0) return this.#endOnText(answer);
      const { results, completion } = await this.#toolbox.run(answer.calls, answer.truncated);
      this.#messages.push({ role: "tool", content: results });
      if (completion) return { text: completion };
    }
    throw new Refusal(
      `the agent had not finished after ${rounds} rounds of tool calls`,
      "raise max_tool_rounds, or split the step",
    );
  }

  /** Before any progress, a failure goes straight to the scheduler, which may have a fallback. */
  async #answer(hasProgress: boolean): Promise<Answer | Ending> {
    const { request } = this;
    for (let failures = 1; ; failures++) {
      request.signal.throwIfAborted();
      if (request.isOutOfBudget()) return OUT_OF_BUDGET;
      try {
        this.#model ??= await connect(request);
        return await ask(request, this.#model, this.#messages, this.#toolbox.offers);
      } catch (thrown) {
        const refusal = refusalIn(thrown);
        if (refusal || request.signal.aborted) throw refusal ?? thrown;
        const error = providerErrorOf(thrown);
        if (!hasProgress || !(await waitToRetry(request, error, failures))) return giveUp(request, error);
      }
    }
  }

  #record({ text, usage, model }: Answer): void {
    const { executor, runner } = this.request;
    const total = sumOf(this.#reply.usage, usage);
    if (total) {
      this.#reply.usage = total;
      this.request.recordUsage(total);
    }
    this.#reply.model = runner.masker.text(model);
    if (text.trim()) {
      this.#reply.text = text;
      runner.log(text);
    }
    if (executor.max_api_cost_usd !== undefined && usage.cost_usd === undefined)
      throw new Refusal(
        `provider "${executor.provider}" reports no cost, so max_api_cost_usd cannot be enforced`,
        "remove it, and bound the task with a budget of tokens",
      );
  }

  #checkCostCap(): void {
    const { max_api_cost_usd: cap = Infinity } = this.request.executor;
    const cost = this.#reply.usage?.cost_usd ?? 0;
    if (cost >= cap)
      throw new Refusal(
        `the attempt has cost $${cost.toFixed(4)}, and max_api_cost_usd is ${cap}`,
        "raise max_api_cost_usd, or split the step",
      );
  }

  #endOnText({ text, truncated }: Answer): Ending {
    if (truncated) throw new Refusal("the model's reply was cut off", "raise the provider's max_tokens");
    if (!text.trim())
      throw new Refusal(
        "the model replied with neither text nor a tool call",
        "check that it supports tools, or give the step more attempts",
      );
    return { text };
  }
}
