import { type Inspection, inspect } from "../../operations/inspect.js";
import { metrics } from "../../operations/metrics.js";
import { summary } from "../../operations/summary.js";
import { EXIT, type Handler } from "../invocation.js";
import { brief, type Colors, duration, plain, table } from "../terminal.js";
import { costOf, dollars, painted } from "../views/states.js";
import { summaryLines } from "../views/summary.js";

export const summaryCommand: Handler = async (invocation) => {
  const result = await summary(invocation.task);
  await invocation.print(result, (colors) => summaryLines(result, invocation, colors));
  return EXIT.fine;
};

function inspectionLines({ task, attempts }: Inspection, colors: Colors): string[] {
  const facts = [
    ["Task", `${task.id} ${painted(task.status, colors)}`],
    ["Goal", brief(task.objective, 200)],
    ["Repo", plain(task.repo)],
    ["Base", task.base],
    ["Branch", task.branch],
    ["Folder", task.folder && plain(task.folder)],
    ["Plan", task.plan_hash],
    ...Object.entries(task.pins).map(([name, pin], index) => [
      index === 0 ? "Pins" : "",
      `${pin.slice(0, 12)} ${plain(name)}`,
    ]),
    ["Settings", task.settings_hash],
  ];
  const rows = attempts.map(({ step, number, state, role, model, commit, usage, worker }) => [
    brief(step, 50),
    `#${number}`,
    painted(state, colors),
    plain([role, model].filter(Boolean).join(" on ")),
    commit?.slice(0, 10) ?? "",
    usage?.cost_usd ? dollars(usage.cost_usd) : "",
    colors.dim(plain(worker ?? "")),
  ]);
  const attemptLines = table(rows).flatMap((line, index) => {
    const { error, artifacts } = attempts[index]!;
    const notes = [
      ...(error ? [brief(error, 200)] : []),
      ...artifacts.map(({ name, file }) => plain(`${name}: ${file}`)),
    ];
    return [line, ...notes.map((note) => colors.dim(`    ${note}`))];
  });
  return [
    ...table(facts.filter(([, value]) => value).map(([label, value]) => [colors.dim(label!), value!])),
    "",
    ...attemptLines,
  ];
}

export const inspectCommand: Handler = async (invocation) => {
  const inspection = await inspect(invocation.task);
  await invocation.print(inspection, (colors) => inspectionLines(inspection, colors));
  return EXIT.fine;
};

export const metricsCommand: Handler = async (invocation) => {
  const result = await metrics(invocation.task);
  await invocation.print(result, (colors) => {
    const rows = [...result.steps, { ...result, name: "task" }].map((row) => [
      brief(row.name, 50),
      String(row.attempts),
      duration(row.elapsed_seconds * 1000),
      ...[row.reported_input_tokens, row.reported_cached_tokens, row.reported_output_tokens].map(String),
      costOf(row) || "unknown",
    ]);
    return table([
      ["STEP", "ATTEMPTS", "TIME", "TOKENS IN", "CACHED", "OUT", "COST"].map(colors.dim),
      ...rows.slice(0, -1),
      rows.at(-1)!.map(colors.bold),
    ]);
  });
  return EXIT.fine;
};
