import { randomBytes } from "node:crypto";
import { ENVIRONMENT_DEFAULTS, type Environment } from "../../plan/action.js";
import { evaluate } from "../../plan/expr.js";
import type { ActionStep, Expr } from "../../plan/plan.js";
import { messageOf, quote, Refusal } from "../../plan/refusal.js";
import type { Env } from "../../process/environment.js";
import { discardOutputFile } from "../../process/files.js";
import { commandDraft } from "../command.js";
import type { Attempt } from "../context.js";
import { type Draft, withFailure } from "../report.js";
import type { App, Launch, Spec } from "./app.js";
import { composeApp } from "./compose-app.js";
import { composeCandidates, NO_COMPOSE } from "./compose-cli.js";
import { readEnvFile } from "./env-file.js";
import { fillPort, withFreePort } from "./port.js";
import { processApp } from "./process-app.js";
import { refuseIfOccupied, waitUntilReady } from "./readiness.js";
import { appFolder } from "./teardown.js";
import { inTurn } from "./turns.js";

const PASSED = "the app became ready and its test passed";

/** Why the step could not run on this machine, if that is known before the task starts. */
export function environmentFault(
  step: ActionStep,
  hostEnv: NodeJS.ProcessEnv,
): { message: string; hint: string } | undefined {
  const table = (step.do.with.environment as { map: Record<string, Expr> } | undefined)?.map;
  if (table?.runner !== "compose" || composeCandidates(hostEnv.PATH).length > 0) return undefined;
  return { ...NO_COMPOSE, message: `step ${quote(step.id)} needs Compose, and ${NO_COMPOSE.message}` };
}

function launchOf(attempt: Attempt, cwd: string, port: number, signal: AbortSignal): Launch {
  const { step, task, runner } = attempt;
  const filled = (expr: Expr): unknown => evaluate(fillPort(expr, port, task.objective), attempt.read);
  const spec: Spec = { ...ENVIRONMENT_DEFAULTS, ...(filled(step.do.with.environment!) as Environment) };
  const address = fillPort(spec.ready_url, port, "") as string;
  if (!URL.canParse(address))
    throw new Refusal(`ready_url ${quote(address)} is not a URL`, "correct its address or port");
  const envFile = readEnvFile(cwd, spec.env_file);
  if (envFile) runner.hide(Object.values(envFile.variables));
  else if (spec.env_file !== ENVIRONMENT_DEFAULTS.env_file)
    runner.log(`[horde] env_file ${quote(spec.env_file)} is not in the workspace`);
  return {
    id: `horde-${randomBytes(8).toString("hex")}`,
    spec,
    cwd,
    url: new URL(address),
    env: { ...(filled(step.do.with.env ?? { map: {} }) as Env), PORT: String(port) },
    envFile,
    runner: runner.beside(appFolder(runner.directory)),
    signal,
  };
}

/** Starts the app and runs its test. `readyMs` is absent if the test never ran. */
async function exercise(attempt: Attempt, app: App, launch: Launch): Promise<Draft & { readyMs?: number }> {
  const { spec, cwd, url, signal } = launch;
  const { runner } = attempt;
  const began = Date.now();
  runner.log(`[horde] starting ${launch.id}`);
  await refuseIfOccupied(url);
  const reach = await app.start();
  await waitUntilReady(app, launch);
  const readyMs = Date.now() - began;
  runner.log(`[horde] ready at ${url} after ${readyMs} ms; running the test`);
  const env = { ...launch.envFile?.variables, ...launch.env, ...reach, HORDE_APP_URL: url.origin };
  const exit = await runner.run({ argv: spec.test, cwd, env, signal });
  const draft = { ...commandDraft(attempt, spec.test, exit), readyMs };
  if (draft.error === undefined) {
    if (attempt.action.output_types?.result) return draft;
    const overflowed = draft.overflowed?.filter((name) => name !== "result");
    return { ...draft, overflowed, result: { ...draft.result, result: PASSED } };
  }
  if (signal.aborted) return { ...draft, error: exit.tail };
  const ending = await app.ended();
  return ending ? withFailure(draft, `the app ended during the test: ${ending}`) : draft;
}

async function runAt(attempt: Attempt, cwd: string, port: number): Promise<Draft> {
  const seconds = attempt.action.environment?.timeout_seconds ?? ENVIRONMENT_DEFAULTS.timeout_seconds;
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const launch = launchOf(attempt, cwd, port, stop.signal);
  const { spec, runner } = launch;
  const app = spec.runner === "compose" ? composeApp(launch, attempt.task) : processApp(launch);
  attempt.startClock();
  const timer = setTimeout(abort, seconds * 1000);
  attempt.signal.addEventListener("abort", abort);
  if (attempt.signal.aborted) abort();
  let outcome: Awaited<ReturnType<typeof exercise>>;
  let left: Awaited<ReturnType<App["stop"]>>;
  try {
    outcome = await exercise(attempt, app, launch);
  } catch (error) {
    if (!(stop.signal.aborted || error instanceof Refusal)) throw error;
    outcome = { error: stop.signal.aborted ? "" : messageOf(error) };
  } finally {
    clearTimeout(timer);
    attempt.signal.removeEventListener("abort", abort);
    left = await app.stop();
    discardOutputFile(runner.directory);
    runner.log(`[horde] ${left.fault ?? `${launch.id} is torn down`}`);
  }

  const { readyMs, ...draft } = outcome;
  const timeout = `timed out after ${seconds} s; raise the environment's timeout_seconds if it needs longer`;
  const faults =
    draft.error === undefined
      ? [left.fault]
      : [
          stop.signal.aborted && (attempt.timedOut() ?? timeout),
          draft.error,
          readyMs === undefined && left.output,
          left.fault,
        ];
  const evidence = { runner: spec.runner, url: launch.url.href, ready_ms: readyMs ?? null, log: left.output };
  return {
    ...draft,
    result: { result: "", environment: launch.id, evidence: runner.masker.json(evidence), ...draft.result },
    error: runner.masker.text(faults.filter(Boolean).join("\n")) || undefined,
  };
}

/** Starts the step's app in `cwd`, tests it once it is ready, and tears it down whatever happens. */
export async function runEnvironment(attempt: Attempt, cwd: string): Promise<Draft> {
  try {
    return await inTurn(attempt, cwd, () => withFreePort((port) => runAt(attempt, cwd, port)));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { error: attempt.runner.masker.text(messageOf(error)) };
  }
}
