import { existsSync } from "node:fs";
import type { AgentReply, AgentRequest } from "../agents/agent.js";
import { parseCompletion } from "../agents/completion.js";
import { type Action, TOOLS, type Tool } from "../plan/action.js";
import { FREE } from "../plan/usage.js";
import { WORKER_TOKEN } from "../plan/worker-operations.js";
import { executorOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";
import { type Boundary, faultAt } from "../workspace/boundary.js";
import { storeFile } from "./artifacts.js";
import type { Attempt } from "./context.js";
import { converse } from "./conversation.js";
import { type Briefing, buildPrompt } from "./prompt.js";
import type { Draft } from "./report.js";
import { judgeReply } from "./verdict.js";
import { pausedForQuestion } from "./work.js";
import { workerToolsOf } from "./worker-tools.js";

/** An empty list means all. With `allow_commands = false`, no agent gets a shell. */
export function toolsFor({ tools = [...TOOLS] }: Action, { allow_commands }: Settings): Tool[] {
  const allowed = tools.filter((tool) => allow_commands || tool !== "command");
  return allowed.length > 0 ? allowed : ["read_file"];
}

export async function storeEvents(attempt: Attempt): Promise<Draft> {
  const events = attempt.runner.file("events");
  return existsSync(events) ? { events_artifact: await storeFile(attempt, events) } : {};
}

async function draftFrom(attempt: Attempt, answer: string): Promise<Draft> {
  return {
    ...attempt.runner.masker.json(judgeReply(answer, attempt.action)),
    ...(await storeEvents(attempt)),
  };
}

function pauseOf({ unavailable, outOfBudget }: AgentReply): Draft {
  if (unavailable) return { paused: "rate_limit", retry_after_ms: unavailable.retryAfterMs };
  return outOfBudget ? { paused: "budget" } : {};
}

/** More time would not help an agent that has answered. Its answer cannot count, since it might still have failed. */
function hangNote({ text }: AgentReply): string {
  return parseCompletion(text)?.accepted === undefined
    ? ""
    : "\nThe agent had given a verdict but did not finish. Check that it exits, and waits for no server that it started.";
}

/** The end of an attempt whose agent did not finish its turn. */
export function unanswered(attempt: Attempt, reply: AgentReply): Draft {
  const { masker } = attempt.runner;
  // Time spent waiting for a provider that is down is no fault of the attempt.
  const overdue = reply.unavailable ? undefined : attempt.timedOut();
  return {
    result: { result: masker.text(reply.text).trim() },
    error: overdue === undefined ? masker.text(reply.error ?? "") : overdue + hangNote(reply),
    ...(overdue === undefined && pauseOf(reply)),
  };
}

/** A request with all but its prompt. */
export function requestOf(attempt: Attempt, cwd: string): AgentRequest {
  const { task, action, runner } = attempt;
  return {
    executor: executorOf(task.settings, attempt.attempts.at(-1)!.role!),
    prompt: "",
    session: action.session,
    cwd,
    env: action.env ?? {},
    hostEnv: task.hostEnv,
    tools: toolsFor(action, task.settings),
    outputTypes: action.output_types ?? {},
    runner,
    signal: attempt.signal,
    limits: task.settings,
    workerTools: workerToolsOf(attempt),
    coordination: {
      command: process.execPath,
      args: [task.bin, "mcp", "--data-dir", task.dataDir],
      env: { [WORKER_TOKEN]: attempt.colleagues.token },
    },
    writeFault: () => undefined,
    recordUsage: (usage) => attempt.checkpoint({ usage }),
    isOutOfBudget: attempt.isOutOfBudget,
  };
}

/** Has the step's agent work in `cwd`, unless this attempt's answer is on record already. */
export async function runAgent(
  attempt: Attempt,
  cwd: string,
  boundary: Boundary,
  carried: Briefing["carried"],
): Promise<Draft> {
  const { task, action, runner } = attempt;
  const { answer } = attempt.attempts.at(-1)!;
  attempt.startClock();
  if (answer !== undefined) return draftFrom(attempt, task.blobs.get(answer));

  const prompt = buildPrompt({
    ...boundary,
    carried,
    news: attempt.colleagues.news(),
    step: attempt.id.step,
    objective: task.objective,
    base: task.base,
    action,
    needs: attempt.needs(),
    earlier: attempt.attempts.slice(0, -1),
  });
  const request: AgentRequest = {
    ...requestOf(attempt, cwd),
    prompt,
    writeFault: (path) => faultAt(path, boundary),
  };
  const { reply, keep } = await converse(attempt, request, attempt.conversation());
  const text = runner.masker.text(reply.text);
  const answered = reply.error === undefined && !pausedForQuestion(attempt);
  attempt.checkpoint({
    usage: reply.usage ?? attempt.attempts.at(-1)!.usage ?? (reply.unavailable && FREE),
    model: reply.model,
    cli_version: reply.cliVersion,
    answer: answered ? task.blobs.put(text) : undefined,
    ...(answered && keep?.()),
  });
  if (answered) return draftFrom(attempt, text);
  return { ...unanswered(attempt, reply), ...(await storeEvents(attempt)) };
}
