import { guidesFrom, guidesOf } from "../agents/guides.js";
import { promptAsSent } from "../agents/prompt.js";
import { type Diagnostic, locateAll } from "../compiler/diagnostic.js";
import { OBJECTIVE } from "../compiler/template.js";
import { simulate } from "../engine/simulate.js";
import { roleOf, type Place as Workplace, placeOf as workplaceOf } from "../plan/action.js";
import { addCopy, readingOrder, repetitionOf, runGraphOf } from "../plan/copies.js";
import { outline } from "../plan/expr.js";
import { fallbackChain } from "../plan/fallbacks.js";
import { fallbacksAt, flatten, graphOf, type PlanGraph } from "../plan/graph.js";
import type { ActionStep, Kind, Outcome, Plan } from "../plan/plan.js";
import { messageOf, quote, Refusal } from "../plan/refusal.js";
import { controlAround } from "../plan/written.js";
import type { TaskState } from "../scheduler/state.js";
import { executorOf, slotsOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";
import { toolsFor } from "../steps/agent.js";
import { sketchOfPrompt } from "../steps/plain/prompt.js";
import { buildPrompt } from "../steps/prompt.js";
import { maskerFor } from "../steps/secrets.js";
import { committedFiles } from "../workspace/committed-files.js";
import { Repository } from "../workspace/repository.js";
import { checkBudget } from "./budget-check.js";
import { Project } from "./compile.js";
import { checkDelivery } from "./delivery-checks.js";
import { checkFolderPlan, workspaceOf } from "./folder-task.js";
import { assumed, conditionsOf, foresee, withKnownTexts } from "./foresight.js";
import { lockedPins, lockProblems } from "./lock-check.js";
import { checkInput, type Place, placeOf } from "./operation.js";
import { checkAgents, checkPlan, rolesOf, withDefaultProvider } from "./preflight.js";
import { concurrencyOf, type RunInput, runInput } from "./run.js";
import { hostEnvOf } from "./settings.js";
import { pinSkills } from "./skills.js";
import { checkExpectedHash, uncommittedWarning } from "./start-checks.js";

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

export interface DryRun {
  template: string;
  plan_hash: string;
  /** Null if there is no commit to start from. */
  base: string | null;
  concurrency: number;
  /** The steps that start together, if all succeed and take equally long. */
  waves: string[][];
  steps: ForeseenStep[];
  warnings: string[];
  diagnostics: Diagnostic[];
}

/** A run in which nothing fails. A step that repeats and is not reached in it still gets one copy, so that it can be shown. */
function rehearsed(plan: Plan, settings: Settings): { graph: PlanGraph; success: TaskState } {
  const graph = runGraphOf(assumed(plan));
  const success = simulate(graph, settings, () => ({ state: "succeeded" }));
  for (const [at, step] of graph.steps.entries()) {
    const repetition =
      graph.children.get(at)?.length === 0 && success.steps[at]?.status !== "succeeded"
        ? repetitionOf(step)
        : undefined;
    const fault = success.steps[at]?.error;
    if (fault !== undefined)
      throw new Refusal(`step ${quote(step.id)} would fail: ${fault}`, "correct the template or its inputs");
    const [item] = repetition?.each ? [outline(repetition.each.over)].flat() : [1];
    if (repetition && item !== undefined) addCopy(graph, step.id, repetition.each ? 0 : 1, item);
  }
  return { graph, success };
}

function wavesOf(graph: PlanGraph, { steps }: TaskState): string[][] {
  const waves = new Map<number, string[]>();
  steps.forEach(({ attempts: [first] }, at) => {
    if (!first) return;
    if (!waves.has(first.started)) waves.set(first.started, []);
    waves.get(first.started)!.push(graph.steps[at]!.id);
  });
  return [...waves].sort(([a], [b]) => a - b).map(([, wave]) => wave);
}

function agentsOf(graph: PlanGraph, at: number, settings: Settings): ForeseenAgent[] {
  const step = graph.steps[at] as ActionStep;
  const chain = fallbackChain(roleOf(step)!, fallbacksAt(graph, at, settings.fallbacks));
  return chain.map((role) => {
    const { provider, kind = null, model = null } = executorOf(settings, role);
    return { role, provider, kind, model };
  });
}

/** Collects what `run` would warn of or refuse. */
class Warnings {
  readonly all = new Set<string>();

  add(warnings: string[]): void {
    for (const warning of warnings) this.all.add(warning);
  }

  async unlessRefused<T>(check: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.all.add(`a real run would not start: ${messageOf(error)}`);
      return undefined;
    }
  }
}

/** Agents get the guides of the base commit, not those of the user's checkout. */
async function startingPoint(
  place: Place,
  revision: string | undefined,
  warnings: Warnings,
): Promise<{ base: string | null; guides: string }> {
  const find = async () => {
    const repository = await Repository.open(place.repo, place.env);
    const base = await repository.baseFor(revision);
    if (revision === undefined) warnings.add(await uncommittedWarning(repository));
    return { base, guides: await guidesFrom(await committedFiles(repository, base)) };
  };
  // A base that was asked for and does not exist is a mistake in the request.
  if (revision !== undefined) return find();
  return (await warnings.unlessRefused(find)) ?? { base: null, guides: guidesOf(place.repo) };
}

/** What `run` would do with the same input. Starts nothing and stores nothing. */
export async function dryRun(raw: RunInput): Promise<DryRun> {
  const input = checkInput(runInput, raw);
  const place = placeOf(input);
  const project = new Project(place);
  const { plan, hash, name, diagnostics } = await project.pin(
    input.template ?? project.settings.default_template,
    input,
  );
  checkExpectedHash(hash, input.expect);
  const written = graphOf(plan);

  const warnings = new Warnings();
  const given = { ...project.settings, concurrency: concurrencyOf(input, plan, project.settings) };
  const roles = rolesOf(written, given);
  await warnings.unlessRefused(() => checkPlan(written, given, place.env));
  const skills = (await warnings.unlessRefused(() => pinSkills(plan, given, place.repo)))?.pinned ?? {};
  const settings = (await warnings.unlessRefused(() => withDefaultProvider(given, roles, place))) ?? given;
  const hostEnv = (await warnings.unlessRefused(() => hostEnvOf(place))) ?? place.env;
  for (const role of roles.filter((each) => executorOf(settings, each).kind))
    await warnings.unlessRefused(() => checkAgents(settings, [role], place, hostEnv));
  const metered = roles.filter((each) => executorOf(settings, each).kind);
  warnings.add((await warnings.unlessRefused(() => checkBudget(plan.budget ?? {}, settings, metered))) ?? []);
  const inFolder = plan.folder !== undefined;
  if (inFolder)
    warnings.add((await warnings.unlessRefused(() => checkFolderPlan(plan, settings, hostEnv))) ?? []);
  await warnings.unlessRefused(() => workspaceOf(plan, place));
  const { base, guides } = inFolder
    ? { base: null, guides: "" }
    : await startingPoint(place, input.base, warnings);
  if (base !== null) {
    const repository = Repository.forReading(place.repo, place.env);
    await warnings.unlessRefused(() =>
      checkDelivery(written, settings, repository, base, input.base !== undefined, hostEnv),
    );
  }

  const { graph, success } = rehearsed(await withKnownTexts(plan), settings);
  const waves = wavesOf(graph, success);
  const waveOf = new Map(waves.flatMap((ids, index) => ids.map((id) => [id, index + 1])));
  const masker = maskerFor(settings, hostEnv);
  const steps = flatten(graph, readingOrder(graph)).map(({ step, needs }): ForeseenStep => {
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
      objective: plan.inputs[OBJECTIVE] ?? "",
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
  return {
    template: name,
    plan_hash: hash,
    base,
    concurrency: slotsOf(settings),
    waves,
    steps,
    warnings: [...warnings.all],
    diagnostics: [...diagnostics, ...(await locateAll(lockProblems(place, lockedPins(plan))))],
  };
}
