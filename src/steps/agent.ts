import { existsSync } from "node:fs";
import { AGENTS } from "../agents/registry.js";
import { type Action, TOOLS, type Tool } from "../plan/action.js";
import { executorOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";
import { storeFile } from "./artifacts.js";
import type { Attempt } from "./context.js";
import { type Briefing, buildPrompt } from "./prompt.js";
import type { Draft } from "./report.js";
import { judgeReply } from "./verdict.js";

/** An empty list means all. With `allow_commands = false`, no agent gets a shell. */
export function toolsFor({ tools = [...TOOLS] }: Action, { allow_commands }: Settings): Tool[] {
  const allowed = tools.filter((tool) => allow_commands || tool !== "command");
  return allowed.length > 0 ? allowed : ["read_file"];
}

async function storeEvents(attempt: Attempt): Promise<Draft> {
  const events = attempt.runner.file("events");
  return existsSync(events) ? { events_artifact: await storeFile(attempt, events) } : {};
}

async function draftFrom(attempt: Attempt, answer: string): Promise<Draft> {
  return {
    ...attempt.runner.masker.json(judgeReply(answer, attempt.action)),
    ...(await storeEvents(attempt)),
  };
}

/** Has the step's agent work in `cwd`, unless this attempt's answer is on record already. */
export async function runAgent(
  attempt: Attempt,
  cwd: string,
  briefing: Pick<Briefing, "scope" | "protect" | "carried">,
): Promise<Draft> {
  const { task, action, runner } = attempt;
  const { role, answer } = attempt.attempts.at(-1)!;
  attempt.startClock();
  if (answer !== undefined) return draftFrom(attempt, task.blobs.get(answer));

  const executor = executorOf(task.settings, role!);
  const prompt = buildPrompt({
    ...briefing,
    step: attempt.id.step,
    objective: task.objective,
    base: task.base,
    action,
    needs: attempt.needs(),
    earlier: attempt.attempts.slice(0, -1),
  });
  const reply = await AGENTS[executor.kind].run({
    executor,
    prompt,
    cwd,
    env: action.env ?? {},
    hostEnv: task.hostEnv,
    tools: toolsFor(action, task.settings),
    outputTypes: action.output_types ?? {},
    runner,
  });
  const text = runner.masker.text(reply.text);
  const answered = reply.error === undefined;
  attempt.checkpoint({
    usage: reply.usage,
    model: reply.model,
    cli_version: reply.cliVersion,
    answer: answered ? task.blobs.put(text) : undefined,
  });
  if (answered) return draftFrom(attempt, text);
  return {
    result: { result: text.trim() },
    error: attempt.timedOut() ?? runner.masker.text(reply.error!),
    ...(await storeEvents(attempt)),
  };
}
