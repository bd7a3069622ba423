import type { Audit, AuditedAttempt, ResultAudit } from "../../operations/auditing/audit.js";
import { brief, type Colors, plain, shellWord, table } from "../terminal.js";
import { painted, shortId } from "./states.js";

type Field = [label: string, lines: string[]];

function pinLines({ pins, drift_details }: Audit, colors: Colors): string[] {
  return Object.entries(pins).map(([name, pin]) => {
    const drift = drift_details.find(({ was }) => was === name);
    const note =
      drift &&
      (drift.now === null
        ? "gone or unreadable today"
        : drift.now === name
          ? "changed since"
          : `changed since, now ${drift.now}`);
    return `${pin.slice(0, 12)} ${plain(name)}${note ? ` ${colors.yellow(`(${plain(note)})`)}` : ""}`;
  });
}

function attemptLines(
  { step, attempt, state, role, model, cli_version, approver, checks = [], origin }: AuditedAttempt,
  colors: Colors,
): string[] {
  const agent = role && `${role}${model ? ` on ${model}` : ""}${cli_version ? ` (CLI ${cli_version})` : ""}`;
  const facts = [
    `${step}, attempt ${attempt}`,
    agent,
    approver && `decided by ${approver}`,
    origin && `reused from task ${shortId(origin.task)}`,
    state !== "succeeded" && state,
  ];
  const checkLines = checks.map(
    ({ command, exit_code }) =>
      `  ${exit_code === 0 ? colors.green("✓") : colors.red("✗")} ${brief(command.map(shellWord).join(" "), 100)}`,
  );
  return [brief(facts.filter(Boolean).join(", "), 200), ...checkLines];
}

function verdict({ kind, verified, reason, commit, match, attempts }: ResultAudit, colors: Colors): string {
  const subject = kind === "task" ? "the task's record" : `commit ${commit.slice(0, 12)}`;
  if (!verified) return `${colors.red("✗ Not verified")}: ${subject}: ${plain(reason!)}`;
  const how =
    kind === "task"
      ? "holds"
      : match === "squash"
        ? "is the task's whole work"
        : `is exactly what its ${attempts.length > 1 ? "steps wrote together" : "step wrote"}`;
  return `${colors.green("✓ Verified")}: ${subject} ${how}, and the plan matches its hash`;
}

function promptLines({ attempts }: ResultAudit, colors: Colors): string[] {
  return attempts.flatMap(({ step, attempt, prompt }) => {
    if (!prompt) return [];
    const title =
      prompt.source === "sent" ? `Prompt of ${step}, attempt ${attempt}` : `What the plan gives ${step}`;
    return ["", colors.bold(plain(title)), plain(prompt.text).trimEnd()];
  });
}

export function auditLines(audit: Audit, colors: Colors): string[] {
  const render = (fields: Field[]): string[] =>
    table(
      fields.flatMap(([label, lines]) => lines.map((line, at) => [at === 0 ? colors.dim(label) : "", line])),
    );
  const plan: Field[] = [
    ["Goal", audit.objective ? [brief(audit.objective, 200)] : []],
    ["Plan", [audit.plan_hash]],
    ["Pins", pinLines(audit, colors)],
  ];
  if (audit.kind === "plan")
    return [
      `${colors.green("✓ Verified")}: the plan matches its hash`,
      ...render([...plan, ["Tasks", audit.tasks]]),
    ];
  // What an unverified commit says of itself is a claim, and is not shown as a fact.
  if (!audit.verified && audit.kind !== "task")
    return [verdict(audit, colors), `It was compared with task ${audit.task}.`];
  const day = new Date(audit.started * 1000).toISOString().slice(0, 10);
  const notes = [
    audit.rerun_of && `a rerun of ${shortId(audit.rerun_of)}`,
    audit.unlocked && colors.yellow("run with --unlocked"),
  ].filter(Boolean);
  const task = [`${audit.task} ${painted(audit.status, colors)}`, day, ...notes].join(", ");
  const steps = audit.attempts.flatMap((attempt) => attemptLines(attempt, colors));
  return [
    verdict(audit, colors),
    ...render([
      [audit.attempts.length === 1 ? "Step" : "Steps", steps],
      ["By hand", audit.manual_commits.map((commit) => commit.slice(0, 12))],
      ["Task", [task]],
      ...plan,
    ]),
    ...promptLines(audit, colors),
  ];
}
