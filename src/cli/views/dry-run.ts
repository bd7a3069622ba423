import type { DryRun, ForeseenAgent, ForeseenStep } from "../../operations/dry-run.js";
import { type Colors, counted, plain, shellWord, table } from "../terminal.js";

const PLACES: Record<ForeseenStep["runs_in"], string> = {
  worktree: "a worktree of its own",
  shared: "the task's shared workspace",
  checkout: "your working directory",
  nowhere: "",
};

const argvText = (argv: string[]): string => argv.map(shellWord).join(" ");

function agentText({ role, provider, kind, model }: ForeseenAgent): string {
  const details = [`provider ${provider}`, kind ? `kind ${kind}` : "no agent", model && `model ${model}`];
  return `${role} (${details.filter(Boolean).join(", ")})`;
}

function conditionText({ when, needs }: ForeseenStep): string {
  if (when.length === 0) return `after ${needs.join(", ") || "its inclusion starts"}`;
  const words = when.map(({ step, status }) => `${step} ${status === "skipped" ? "was skipped" : status}`);
  return `if ${words.join(" and ")}`;
}

function stepLines(step: ForeseenStep, colors: Colors): string[] {
  const [agent, ...fallbacks] = (step.agents ?? []).map(agentText);
  const facts: [string, string | undefined][] = [
    ["runs", step.control],
    ["agent", agent],
    ["fallback", fallbacks.join(", then ")],
    ["tools", step.tools?.join(", ")],
    ["command", step.command && argvText(step.command)],
    ["tool", step.call],
    ["output", step.output],
    ["env", argvText(Object.entries(step.env ?? {}).map(([name, value]) => `${name}=${value}`))],
    ["runs in", PLACES[step.runs_in]],
    ["scope", step.scope.join(", ")],
    ["locks", step.locks.join(", ")],
    ["attempts", step.attempts > 1 ? `up to ${step.attempts}` : ""],
    ...(step.checks ?? []).map((argv): [string, string] => ["check", argvText(argv)]),
    ...(step.compensate ? [["undo", argvText(step.compensate)] as [string, string]] : []),
  ];
  const timing =
    step.wave === null
      ? colors.yellow(
          plain(
            step.when.length > 0 ? `failure branch, ${conditionText(step)}` : "skipped with these inputs",
          ),
        )
      : `wave ${step.wave}`;
  const prompt = step.prompt === undefined ? [] : plain(step.prompt).trimEnd().split("\n");
  return [
    `${colors.bold(plain(step.id))}: ${step.kind}, ${timing}`,
    ...table(
      facts.flatMap(([label, text]) => (text ? [[colors.dim(label), plain(text)]] : [])),
      "  ",
    ),
    ...prompt.map((line) => `  ${colors.dim("│")} ${line}`.trimEnd()),
    "",
  ];
}

export function dryRunLines(
  { template, plan_hash, concurrency, waves, steps }: DryRun,
  colors: Colors,
): string[] {
  const branches = steps.filter(({ wave }) => wave === null);
  const inOrder = steps.filter(({ wave }) => wave !== null).sort((a, b) => a.wave! - b.wave!);
  return [
    ...[...inOrder, ...branches].flatMap((step) => stepLines(step, colors)),
    `If nothing fails, with up to ${counted(concurrency, "step")} at once:`,
    ...table(
      waves.map((ids, index) => [colors.dim(`wave ${index + 1}`), plain(ids.join(", "))]),
      "  ",
    ),
    ...(branches.length > 0 ? ["Only after a failure:"] : []),
    ...table(
      branches.map((step) => [plain(step.id), colors.dim(plain(conditionText(step)))]),
      "  ",
    ),
    "",
    `Dry run of ${plain(template)}: nothing was started or stored.`,
    `Plan ${plan_hash}`,
  ];
}
