import type { AgentReply, AgentRequest } from "../../agents/agent.js";
import { AGENTS } from "../../agents/registry.js";
import { roleOf, TOOLS, type Tool } from "../../plan/action.js";
import type { Json } from "../../plan/plan.js";
import { FREE, sumOf, tokensIn, type Usage } from "../../plan/usage.js";
import { executorOf } from "../../settings/executor.js";
import { requestOf, toolsFor } from "../agent.js";
import type { Attempt } from "../context.js";
import { compacted, converse } from "../conversation.js";
import { SEPARATOR } from "./prompt.js";

const TOOL_FOR: Record<string, Tool> = {
  Read: "read_file",
  Glob: "search",
  Grep: "search",
  Write: "write_file",
  Edit: "apply_patch",
  Bash: "command",
};

/** For an agent that does not know Claude Code's names. A rule such as `Bash(git log)` cannot be kept, so it allows nothing. */
function toolsAllowed(names: string[] | undefined): Tool[] {
  return names ? TOOLS.filter((tool) => names.some((name) => TOOL_FOR[name] === tool)) : [...TOOLS];
}

/** The calls that one attempt makes to its agent, with their usage added up. */
export class Dialogue {
  /** Why the attempt has used too many tokens. */
  overrun: string | undefined;
  #spent: Usage | undefined;

  constructor(
    private readonly attempt: Attempt,
    private readonly cwd: string,
  ) {
    this.#spent = attempt.attempts.at(-1)!.usage;
  }

  /** `conversation` is the blob of the conversation that ends with the reply, if the step keeps one. */
  async ask(
    text: string,
    before: string | undefined,
    { schema, isFollowUp }: { schema?: Json; isFollowUp?: true } = {},
  ): Promise<AgentReply & { conversation?: string }> {
    const base = this.#request();
    const { system } = base.plain!;
    const told = AGENTS[base.executor.kind].takesPlainOptions
      ? [text]
      : [
          ...(system && !before ? [system] : []),
          text,
          ...(schema
            ? [`Reply with JSON alone, which must fit this JSON Schema:\n${JSON.stringify(schema)}`]
            : []),
        ];
    const plain = {
      ...base.plain,
      schema,
      isFollowUp,
      ...(isFollowUp && { maxTurns: 1, tools: [], mcpServers: undefined }),
    };
    const { reply, keep } = await converse(
      this.attempt,
      { ...base, prompt: told.join(SEPARATOR), plain },
      before,
    );
    this.#settle(reply);
    return { ...reply, conversation: reply.error === undefined ? keep?.().conversation : undefined };
  }

  /** The conversation to go on from. It is compacted once, however many attempts and steps continue it. */
  async compact(before: string, percent: number): Promise<string> {
    const { task, checkpoint } = this.attempt;
    const kept = await task.once(["compact", task.task, before], this.attempt.signal, async () => {
      const outcome = await compacted(task.blobs, before, percent, this.#request());
      if (outcome) this.#settle(outcome.reply);
      if (outcome?.conversation) checkpoint({ compacted: outcome.reply.compacted });
      return outcome?.conversation;
    });
    return (kept.value as string | undefined) ?? before;
  }

  #request(): AgentRequest {
    const { attempt } = this;
    const { action, task } = attempt;
    const role = attempt.attempts.at(-1)!.role!;
    const own = executorOf(task.settings, role);
    const base = requestOf(attempt, this.cwd);
    let counted = 0;
    return {
      ...base,
      // A fallback is another agent, which may not know the step's model.
      executor: role === roleOf(attempt.step) && action.model ? { ...own, model: action.model } : own,
      tools: toolsFor({ tools: toolsAllowed(action.allowed_tools) }, task.settings),
      limits: { ...task.settings, max_tool_rounds: action.max_turns ?? task.settings.max_tool_rounds },
      plain: {
        system: action.system_prompt,
        maxTurns: action.max_turns,
        tools: action.allowed_tools?.filter((name) => task.settings.allow_commands || !/^Bash\b/.test(name)),
        mcpServers: action.mcp_servers,
      },
      recordUsage: (usage) => {
        this.#count(usage, tokensIn(usage) - counted);
        counted = tokensIn(usage);
        if (this.overrun) attempt.stop(this.overrun);
      },
    };
  }

  #count(usage: Usage | undefined, turn: number): void {
    const { attempt } = this;
    const { max_turn_tokens: most = Infinity } = attempt.action;
    attempt.checkpoint({ usage: sumOf(this.#spent, usage) });
    if (turn > most)
      this.overrun ??= `one turn took ${turn} tokens, and may take ${most}; raise that limit, or ask for less`;
    this.overrun ??= attempt.overrun();
  }

  #settle(reply: AgentReply): void {
    const { attempt } = this;
    const recorded = attempt.attempts.at(-1)!.usage;
    if (reply.usage)
      this.#count(reply.usage, tokensIn(reply.usage) + tokensIn(this.#spent) - tokensIn(recorded));
    else if (reply.unavailable && !recorded) attempt.checkpoint({ usage: FREE });
    this.#spent = attempt.attempts.at(-1)!.usage;
  }
}
