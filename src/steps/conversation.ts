import type { AgentReply, AgentRequest, Thread } from "../agents/agent.js";
import { AGENTS } from "../agents/registry.js";
import type { Blobs, Checkpoint } from "../plan/attempt.js";
import type { Attempt } from "./context.js";
import { fenced } from "./prompt.js";

/** A conversation's last exchange, stored as a blob. Its hash stands for the whole conversation. */
interface Exchange {
  /** The blob of the exchange before it. */
  before?: string;
  step: string;
  prompt: string;
  reply: string;
  /** Only the same provider can open `thread`. */
  provider: string;
  kind: string;
  thread?: Thread;
}

const load = (blobs: Blobs, hash: string): Exchange => JSON.parse(blobs.get(hash));

function transcriptOf(blobs: Blobs, last: Exchange): string {
  const exchanges = [last];
  for (let at = last.before; at; at = exchanges[0]!.before) exchanges.unshift(load(blobs, at));
  const parts = exchanges.flatMap(({ step, prompt, reply }) => [
    `In step "${step}" you were asked:\n${fenced(prompt.trim())}`,
    `You replied:\n${fenced(reply.trim())}`,
  ]);
  return `# The conversation so far\n\n${parts.join("\n\n")}\n\n`;
}

const moved = (cwd: string): string =>
  `# A new step\n\nThe conversation goes on with a new step. You now work in another worktree: ${cwd}. Use no other worktree's paths, and read files again, since they may have changed. Only the limits and instructions below apply.\n\n`;

/** Forks the provider's own conversation where it can, and else retells it. */
async function continueFrom(last: Exchange, blobs: Blobs, request: AgentRequest): Promise<AgentReply> {
  const { executor, runner, signal } = request;
  const agent = AGENTS[executor.kind];
  const prompt = (request.plain ? "" : moved(request.cwd)) + request.prompt;
  const retold = (why: string): void =>
    runner.log(`[session] ${why}, so the prompt starts with a transcript`);
  if (last.provider !== executor.provider || last.kind !== executor.kind) {
    retold(`the conversation was held with provider "${last.provider}"`);
  } else if (last.thread) {
    const reply = await agent.run({ ...request, prompt, thread: last.thread });
    if (!reply.threadLost || signal.aborted) return reply;
    retold(`${executor.kind} could not open conversation ${last.thread.id}`);
  }
  return agent.run({ ...request, prompt: transcriptOf(blobs, last) + prompt });
}

/** Has the agent summarise a conversation that fills more than `percent` of its window. Undefined if it does not, or the agent cannot. */
export async function compacted(
  blobs: Blobs,
  conversation: string,
  percent: number,
  request: AgentRequest,
): Promise<{ reply: AgentReply; conversation?: string } | undefined> {
  const last = load(blobs, conversation);
  const { executor, runner } = request;
  const { run, compactPrompt: prompt } = AGENTS[executor.kind];
  const { thread } = last;
  if (!prompt || !thread?.context || last.provider !== executor.provider) return undefined;
  if (thread.context.tokens * 100 <= thread.context.window * percent) return undefined;
  const reply = await run({ ...request, prompt, compacts: true, thread });
  if (!reply.compacted || !reply.thread) {
    runner.log(`[session] it could not be compacted, and goes on whole: ${reply.error ?? reply.text}`);
    return { reply };
  }
  return { reply, conversation: blobs.put(JSON.stringify({ ...last, thread: reply.thread })) };
}

/** Asks the agent, after the conversation `before` if there is one. In a session, `keep` stores the conversation as the reply left it. */
export async function converse(
  attempt: Attempt,
  request: AgentRequest,
  before: string | undefined,
): Promise<{ reply: AgentReply; keep?(): Checkpoint }> {
  const { blobs } = attempt.task;
  const { provider, kind } = request.executor;
  const reply = await (before
    ? continueFrom(load(blobs, before), blobs, request)
    : AGENTS[kind].run(request));
  if (request.session === undefined) return { reply };
  const keep = (): Checkpoint => {
    const said = request.runner.masker.json({
      prompt: request.prompt,
      reply: reply.text,
      thread: reply.thread,
    });
    const exchange: Exchange = {
      before,
      step: attempt.step.name ?? attempt.id.step,
      provider,
      kind,
      ...said,
    };
    return { conversation: blobs.put(JSON.stringify(exchange)), continued: before };
  };
  return { reply, keep };
}
