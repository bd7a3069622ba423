import { runInBackground } from "../../operations/background.js";
import { cancel } from "../../operations/cancel.js";
import { quote, Refusal } from "../../operations/errors.js";
import type { RunInput } from "../../operations/prepare.js";
import { resume } from "../../operations/resume.js";
import { run } from "../../operations/run.js";
import { submit } from "../../operations/submit.js";
import { inForeground, printAnnouncement, stopSignal } from "../foreground.js";
import { EXIT, type Handler, type Invocation } from "../invocation.js";
import { writeResult } from "../output.js";
import { shortId } from "../views/states.js";

function startOptions(invocation: Invocation): RunInput {
  return {
    ...invocation.place,
    ...invocation.values,
    base: invocation.text("base"),
    concurrency: invocation.number("concurrency"),
    expect: invocation.text("expect"),
    unlocked: invocation.flag("unlocked"),
    temporal: invocation.text("temporal"),
  };
}

export const runCommand: Handler = async (invocation) => {
  const input = { ...startOptions(invocation), template: invocation.args[0] };
  if (invocation.flag("dryRun")) return (await import("./dry-run.js")).dryRunCommand(invocation, input);
  return inForeground(invocation, (hooks) => run(input, hooks));
};

export const resumeCommand: Handler = (invocation) => {
  const [budgetUsd, budgetTokens, budgetSeconds] = ["budgetUsd", "budgetTokens", "budgetSeconds"].map(
    (name) => invocation.number(name),
  );
  return inForeground(invocation, (hooks) =>
    resume(
      { ...invocation.task, budgetUsd, budgetTokens, budgetSeconds, automatic: invocation.flag("automatic") },
      hooks,
    ),
  );
};

export const rerunCommand: Handler = async (invocation) => {
  const { rerun } = await import("../../operations/rerun.js");
  const { inputs, concurrency, expect, unlocked } = startOptions(invocation);
  const input = {
    ...invocation.task,
    from: invocation.texts("from"),
    failed: invocation.flag("failed"),
    inputs,
    concurrency,
    expect,
    unlocked,
  };
  return inForeground(invocation, (hooks) => rerun(input, hooks));
};

export const submitCommand: Handler = async (invocation) => {
  const options = startOptions(invocation);
  const [objective = options.objective] = invocation.args;
  if (invocation.args.length > 0 && options.objective !== undefined)
    throw new Refusal("the objective is given twice", "leave out --objective");
  if (invocation.args.length > 0 && /^\S+\.(ya?ml|toml)$/i.test(objective!))
    throw new Refusal(
      `${quote(objective!)} looks like a workflow's file, and would be taken as the objective`,
      "pass it as --template, or an objective as --objective",
    );
  const submitted = await submit({ ...options, objective, template: invocation.text("template") });
  const { id, plan_hash, branch } = submitted;
  printAnnouncement({ ...submitted, task: id });
  await invocation.print({ id, plan_hash, branch }, (colors) => [
    `Follow it with ${colors.cyan(invocation.horde("watch", shortId(id)))}`,
  ]);
  return EXIT.fine;
};

export const cancelCommand: Handler = async (invocation) => {
  const result = await cancel(invocation.task);
  const id = shortId(result.task);
  await invocation.print(result, (colors) => [
    result.cancelled
      ? `Task ${id} is cancelled, and its work is kept. ${colors.cyan(invocation.horde("resume", id))} goes on with it.`
      : `Task ${id} had already succeeded.`,
    ...result.warnings.map((warning) => `${colors.yellow("warning")}: ${warning}`),
  ]);
  return EXIT.fine;
};

/** The process that `submit` starts. Its one line of output says that it owns the task. */
export async function ownInBackground(task: string, dataDir: string, onlyFollows: boolean): Promise<number> {
  await runInBackground(
    { task, dataDir },
    { signal: stopSignal(), onStart: () => writeResult("ready\n") },
    onlyFollows,
  );
  return EXIT.fine;
}
