import { promptAsSent } from "../agents/prompt.js";
import { OBJECTIVE } from "../compiler/template.js";
import { roleOf, type Place as Workplace, placeOf as workplaceOf } from "../plan/action.js";
import { readingOrder } from "../plan/copies.js";
import { fallbackChain } from "../plan/fallbacks.js";
import { fallbacksAt, flatten, type PlanGraph } from "../plan/graph.js";
import type { ActionStep, Kind, Outcome } from "../plan/plan.js";
import { controlAround } from "../plan/written.js";
import type { TaskState } from "../scheduler/state.js";
import { executorOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";
import { toolsFor } from "../steps/agent.js";
import { sketchOfPrompt } from "../steps/plain/prompt.js";
import { buildPrompt } from "../steps/prompt.js";
import { maskerFor } from "../steps/secrets.js";
import type { Setup } from "./dry-run-checks.js";
import { conditionsOf, foresee } from "./foresight.js";

export interface ForeseenAgent {
  role: string;
  provider: string;
  /** Null if no agent is installed or configured. */
  kind: string | null;
  /** Null leaves the choice to the agent. */
  model: string | null;
}

export interface ForeseenStep {
  id: string;
  kind: Kind;
  /** From 1. Null for a step that is skipped when nothing fails. */
  wave: number | null;
  needs: string[];
  when: { step: string; status: Outcome }[];
  /** Its `if`, `loop` and `for_each`, and those around it. The dry run takes conditions on outputs to hold. */
  control?: string;
  runs_in: Workplace;
  scope: string[];
  locks: string[];
  attempts: number;
  /** The first attempt's agent, then the fallbacks that its later attempts can reach. */
  agents?: ForeseenAgent[];
  tools?: string[];
  /** What the first attempt is sent. Outputs of other steps stand as `${step.field}`. */
  prompt?: string;
  command?: string[];
  env?: Record<string, string>;
  checks?: string[][];
  compensate?: string[];
  /** A tool with its arguments. */
  call?: string;
  /** The file that gets an agent's reply. */
  output?: string;
}

interface Rehearsed {
  /** The plan as it was compiled. `graph` has its conditions assumed and its copies made. */
  written: PlanGraph;
  graph: PlanGraph;
  success: TaskState;
  waves: string[][];
}

function agentsOf(graph: PlanGraph, at: number, settings: Settings): ForeseenAgent[] {
  const step = graph.steps[at] as ActionStep;
  const chain = fallbackChain(roleOf(step)!, fallbacksAt(graph, at, settings.fallbacks));
  return chain.map((role) => {
    const { provider, kind = null, model = null } = executorOf(settings, role);
    return { role, provider, kind, model };
  });
}

export function foreseenSteps(
  { written, graph, success, waves }: Rehearsed,
  { settings, hostEnv, skills, base, guides }: Setup,
): ForeseenStep[] {
  const waveOf = new Map(waves.flatMap((ids, index) => ids.map((id) => [id, index + 1])));
  const masker = maskerFor(settings, hostEnv);
  return flatten(graph, readingOrder(graph)).map(({ step, needs }): ForeseenStep => {
    const { id, scope = [], locks = [], attempts = 1 } = step;
    const at = graph.position.get(id)!;
    const { action, needs: reports } = foresee(graph, success, at);
    const foreseen = {
      id,
      kind: step.do.kind,
      wave: waveOf.get(id) ?? null,
      needs,
      when: conditionsOf(graph, at).map((need) => ({ step: need.step, status: need.on })),
      control: controlAround(written, written.position.get(step.copyOf ?? id)!),
      runs_in: workplaceOf(step),
      scope,
      locks,
      attempts,
      ...masker.json({
        command: action.command,
        env: action.env,
        checks: action.checks,
        compensate: action.compensate,
        call: action.tool && `${action.tool} ${JSON.stringify(action.args)}`,
        output: action.output,
      }),
    };
    if (step.do.kind !== "agent") return foreseen;
    if (action.prompt) {
      const [own, ...fallbacks] = agentsOf(graph, at, settings);
      const agents = [{ ...own!, model: action.model ?? own!.model }, ...fallbacks];
      return {
        ...foreseen,
        agents,
        tools: action.allowed_tools,
        prompt: masker.text(sketchOfPrompt(action.prompt)),
      };
    }
    const prompt = buildPrompt({
      step: id,
      objective: written.plan.inputs[OBJECTIVE] ?? "",
      base: base ?? "HEAD",
      action,
      scope,
      protect: [...settings.protect, ...(action.protect ?? [])],
      needs: reports,
      earlier: [],
      news: {
        messages: [],
        proposed: [],
        skills: (action.skills ?? []).map((skill) => ({
          name: skill,
          description: skills[skill]?.description ?? "",
        })),
      },
    });
    return {
      ...foreseen,
      agents: agentsOf(graph, at, settings),
      tools: toolsFor(action, settings),
      prompt: promptAsSent(guides, prompt, masker),
    };
  });
}
