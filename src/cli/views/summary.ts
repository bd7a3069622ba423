import { Refusal, someOf } from "../../operations/errors.js";
import { type ChangedFile, changedFiles } from "../../operations/inspect.js";
import { metrics } from "../../operations/metrics.js";
import type { StepSummary } from "../../operations/step-summary.js";
import type { Summary } from "../../operations/summary.js";
import type { Invocation } from "../invocation.js";
import { brief, type Colors, columnsOf, counted, duration, plain, table } from "../terminal.js";
import { markOf, painted, shortId, spending } from "./states.js";

const MOST_STEPS = 40;
const MOST_FILES = 15;
const ERROR_LINES = 12;
const OUTPUT_LINES = 8;
const OUTPUT_WIDTH = 1000;

function excerpt(text: string, most: number, keep: "start" | "end"): string[] {
  const lines = plain(text).trimEnd().split("\n");
  if (lines.length <= most) return lines;
  return keep === "start" ? [...lines.slice(0, most), "..."] : [lines[0]!, "...", ...lines.slice(1 - most)];
}

function stepLines(steps: StepSummary[], seconds: Map<string, number>, colors: Colors): string[] {
  const isNotable = ({ state }: StepSummary): boolean =>
    state !== "succeeded" && state !== "skipped" && state !== "pending";
  const shown = steps.length <= MOST_STEPS ? steps : steps.filter(isNotable).slice(0, MOST_STEPS);
  const rows = shown.map(({ name, state, reason, attempts, reused_from, rerun_reason }) => [
    `${markOf(state, colors)} ${brief(name, 50)}`,
    seconds.get(name) ? duration(seconds.get(name)! * 1000) : "",
    colors.dim(
      [
        state !== "succeeded" && state,
        reason?.replace("_", " "),
        attempts > 1 && counted(attempts, "attempt"),
        reused_from && `reused from ${shortId(reused_from)}`,
        rerun_reason && `ran: ${plain(rerun_reason)}`,
      ]
        .filter(Boolean)
        .join(", "),
    ),
  ]);
  const lines = table(rows, " ").flatMap((line, index) => {
    const { error } = shown[index]!;
    return [line, ...(error ? excerpt(error, ERROR_LINES, "end").map((text) => `     ${text}`) : [])];
  });
  if (shown === steps) return lines;
  const tally = [...new Set(steps.map(({ state }) => state))].map(
    (state) => `${steps.filter((step) => step.state === state).length} ${state}`,
  );
  return [...lines, ` ${counted(steps.length, "step")}: ${tally.join(", ")}`];
}

function fileLines(files: ChangedFile[]): string[] {
  const shown = files
    .slice(0, MOST_FILES)
    .map(({ path, change }) => `${change[0]!.toUpperCase()} ${brief(path, 200)}`);
  return files.length === 0
    ? ["none"]
    : files.length > MOST_FILES
      ? [...shown, `and ${files.length - MOST_FILES} more`]
      : shown;
}

/** What a person can do for a task that waits. */
function replies({ task, questions, budget }: Summary, invocation: Invocation): string[] {
  const id = shortId(task);
  const answers = questions.flatMap(({ id: question, sort, step }) =>
    sort === "question"
      ? `${invocation.horde("answer", id, question)} TEXT`
      : ["approve", "reject"].map((verb) =>
          invocation.horde(verb, id, ...(step === undefined ? [] : [step])),
        ),
  );
  const usedUp = Object.entries(budget?.limits ?? {}).filter(
    ([unit, limit]) => (budget!.spent as Record<string, number>)[unit]! + 1e-9 >= limit,
  );
  const raise = usedUp.flatMap(([unit, limit]) => [
    `--budget-${unit}`,
    String(Math.ceil(2 * Math.max(limit, (budget!.spent as Record<string, number>)[unit]!))),
  ]);
  return [...answers, ...(raise.length > 0 ? [invocation.horde("resume", id, ...raise)] : [])];
}

function nextCommands(summary: Summary, invocation: Invocation): string[] {
  const { task, status, steps, base, branch, integrated_head, delivery } = summary;
  const id = shortId(task);
  if (status === "running")
    return [...replies({ ...summary, budget: undefined }, invocation), invocation.horde("watch", id)];
  // An answer may be on record although the task could not be started with it.
  if (status === "waiting" && replies(summary, invocation).length > 0) return replies(summary, invocation);
  if (status === "succeeded" && delivery?.pr_url)
    return [delivery.outcome === "merged" ? "git pull" : `gh pr view --web ${plain(delivery.pr_url)}`];
  if (status === "succeeded")
    return base === null || integrated_head === base
      ? [invocation.horde("inspect", id)]
      : [`git diff ${base.slice(0, 8)} ${branch}`, `git merge ${branch}`];
  const failed =
    status === "failed" && steps.findLast(({ state, attempts }) => state === "failed" && attempts > 0);
  return [
    ...(failed ? [invocation.horde("logs", id, failed.name)] : []),
    invocation.horde("resume", id),
    ...(failed ? [`${invocation.horde("rerun", id)}   # after editing the template`] : []),
  ];
}

export async function summaryLines(
  summary: Summary,
  invocation: Invocation,
  colors: Colors,
): Promise<string[]> {
  const task = { ...invocation.place, task: summary.task };
  const unreadable = (error: unknown): string[] => {
    if (error instanceof Refusal) return [`unknown: ${plain(error.message)}`];
    throw error;
  };
  const [totals, files] = await Promise.all([metrics(task), changedFiles(task).then(fileLines, unreadable)]);
  const seconds = new Map(totals.steps.map((step) => [step.name, step.elapsed_seconds]));
  const field = (label: string, lines: string[]): string[] =>
    lines.map((line, index) => `${colors.dim((index === 0 ? label : "").padEnd(9))}${line}`);
  const outputs = Object.entries(summary.outputs).flatMap(([alias, value]) =>
    value === ""
      ? []
      : excerpt(
          `${alias}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
          OUTPUT_LINES,
          "start",
        ).map((line) => (line.length > OUTPUT_WIDTH ? `${line.slice(0, OUTPUT_WIDTH)}…` : line)),
  );
  const { workspace } = summary;
  const [branch, diff] = [summary.branch ?? workspace?.branch, workspace?.saved["changes.diff"]];
  const leftOut =
    summary.left_out.length > 0
      ? [
          plain(someOf(summary.left_out)),
          "New files reach the branch only from a step that has a scope or lists them in artifacts.",
        ]
      : [];
  return [
    ...stepLines(summary.steps, seconds, colors),
    "",
    `Task ${shortId(summary.task)} ${colors.bold(painted(summary.status, colors))} (${spending(totals)})${summary.reason ? `: ${plain(summary.reason)}` : ""}`,
    ...field("Goal", summary.objective ? [brief(summary.objective, columnsOf(process.stdout) - 10)] : []),
    ...field("Plan", [summary.plan_hash]),
    ...field("Runs on", summary.temporal ? [`Temporal at ${summary.temporal}`] : []),
    ...field("Folder", summary.folder && !workspace?.removed ? [plain(summary.folder)] : []),
    ...field("Branch", branch ? [branch] : []),
    ...field("Changed", summary.branch ? files : diff ? [diff] : []),
    ...field("Left out", leftOut),
    ...field("Outputs", outputs),
    ...summary.questions.flatMap(({ id, step, text }) =>
      field(`Asks ${id}`, excerpt(`${step === undefined ? "" : `${step}: `}${text}`, 40, "start")),
    ),
    ...field("Warning", summary.warnings.map(plain)),
    ...field(
      "Next",
      nextCommands(summary, invocation).map((command) => colors.cyan(command)),
    ),
  ];
}
