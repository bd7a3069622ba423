import type { Action } from "../plan/action.js";
import { type AttemptRecord, startOf } from "../plan/attempt.js";
import { asText } from "../plan/expr.js";
import { someOf } from "../plan/refusal.js";
import type { Colleagues, NeedReport } from "./context.js";

/** Context is a courtesy and costs tokens. What `${step.result}` puts into the instructions is never cut. */
const CONTEXT_CHARACTERS = 4000;
const MOST_NEEDS_SHOWN = 50;
const ATTEMPTS_SHOWN = 3;

export interface Briefing {
  step: string;
  objective: string;
  /** The commit that the task started from. */
  base: string;
  action: Action;
  scope: readonly string[];
  protect: readonly string[];
  needs: NeedReport[];
  earlier: readonly AttemptRecord[];
  news?: ReturnType<Colleagues["news"]>;
  /** What became of the last attempt's files, if it left any. */
  carried?: { commit: string; dropped: string[] };
}

const list = (items: readonly string[]): string => items.map((item) => `- ${item}`).join("\n");
const section = (title: string, ...paragraphs: (string | false | undefined)[]): string[] => {
  const body = paragraphs.filter(Boolean);
  return body.length > 0 ? [`# ${title}`, ...(body as string[])] : [];
};

/** Fenced so that it cannot pass for instructions. */
export function fenced(text: string): string {
  const fence = "`".repeat(
    (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3),
  );
  return `${fence}\n${text}\n${fence}`;
}

/** Other programs' output, cut to size. */
function evidence(text: string): string {
  const start = startOf(text, 2 * CONTEXT_CHARACTERS);
  const shown =
    start === text
      ? text
      : `${startOf(text, CONTEXT_CHARACTERS)}\n[... ${text.length - 2 * CONTEXT_CHARACTERS} characters left out ...]\n${text.slice(-CONTEXT_CHARACTERS)}`;
  return fenced(shown);
}

function needsOf({ needs, action }: Briefing): string[] {
  const shown = needs.slice(0, MOST_NEEDS_SHOWN).map(({ step, state, result, error }) => {
    const isRepeat = (text: string | undefined): boolean => text?.includes(result) ?? false;
    const texts = [
      result.length > 200 && isRepeat(action.instructions) ? "" : isRepeat(error) ? "" : result,
      error,
    ];
    return [
      `Step "${step}" ${state === "skipped" ? "was skipped" : state}.`,
      ...texts.flatMap((text) => (text ? evidence(text) : [])),
    ].join("\n");
  });
  return needs.length > shown.length
    ? [...shown, `${needs.length - shown.length} more are not shown.`]
    : shown;
}

function earlierAttempts({ earlier, carried }: Briefing): string[] {
  // A rate limit or a row of interruptions says nothing about the work, and must not push out a failure that does.
  const told = earlier
    .filter(({ paused }) => paused !== "rate_limit")
    .filter(({ state }, at, all) => state === "failed" || [undefined, "failed"].includes(all[at + 1]?.state))
    .slice(-ATTEMPTS_SHOWN)
    .map(({ number, state, error, result, rejected }) => {
      if (state !== "failed") return `Attempt ${number} was stopped before it ended.`;
      const report = rejected ? "" : asText(result?.result ?? "");
      return [
        `Attempt ${number} failed:`,
        evidence(error ?? ""),
        ...(report ? ["It reported:", evidence(report)] : []),
      ].join("\n");
    });
  if (carried)
    told.push("The earlier work that lay inside your scope is already in your files. Continue from it.");
  if (carried?.dropped.length) {
    told.push(
      `Its edits to ${someOf(carried.dropped, 50)} conflict with newer work and were left out; see \`git show ${carried.commit}\`.`,
    );
  }
  if (earlier.some((attempt) => attempt.rejected))
    told.push("An earlier attempt rejected the work. Accept it only after you have repaired the cause.");
  return told;
}

function boundaries({ scope, protect, action }: Briefing): (string | false | undefined)[] {
  const where = scope.includes(".")
    ? "You may change any file except .horde/ and .horde.toml."
    : `You may change only these paths:\n${list(scope)}`;
  return [
    scope.length === 0 ? "Change no file: this step only reads. Any change fails it." : where,
    scope.length > 0 && protect.length > 0 && `These must stay as they are:\n${list(protect)}`,
    scope.length > 0 &&
      "A change anywhere else fails the step, so remove scratch files. Your files are committed for you. Do not push, stash or switch branches.",
    !scope.includes(".") && "If the work needs another path, claim it first with claim_paths.",
    action.must_change && "The step fails if no file changes.",
    action.artifacts && `These files must exist when you finish:\n${list(action.artifacts)}`,
    action.checks &&
      `These commands are then run, and must pass:\n${list(action.checks.map((argv) => JSON.stringify(argv)))}`,
  ];
}

const COORDINATION = `Horde's tools let you claim paths, exchange messages and artifacts with other steps, and ask the user. If you were not given them as tools, run: "$HORDE_BIN" call claim_paths '{"paths":["a/b"]}'`;

function coordination({ news }: Briefing): (string | false)[] {
  const { messages = [], skills = [], proposed = [] } = news ?? {};
  return [
    COORDINATION,
    skills.length > 0 &&
      `Read these skills with read_skill before you start:\n${list(skills.map(({ name, description }) => `${name}: ${description}`))}`,
    proposed.length > 0 && `An earlier attempt has already added these steps: ${someOf(proposed, 100)}.`,
    ...messages.map(({ from, body, isAnswer }) =>
      isAnswer ? `From the user:\n${body}` : `A message from step "${from}":\n${evidence(body)}`,
    ),
  ];
}

function replyContract({ output_types = {} }: Action): string {
  const fields = [
    '"result" (string): your report, which later steps and the user will read',
    '"accepted" (boolean): true only if the instructions and every acceptance criterion are met; if not, false, with the reason in "result"',
    ...Object.entries(output_types).map(([name, type]) => `${JSON.stringify(name)} (${type})`),
  ];
  return `End with one JSON object that has these fields:\n${list(fields)}`;
}

/** Context first and instructions last, where a model gives them the most weight. */
export function buildPrompt(briefing: Briefing): string {
  const { step, objective, base, action } = briefing;
  const parts = [
    `You are step "${step}" of an automated workflow, in a git worktree of your own. Nobody is watching: decide for yourself, and report what you assumed. The task started from commit ${base}.`,
    ...section("Objective of the whole task", !action.instructions?.includes(objective) && objective),
    ...section("Steps before this one", ...needsOf(briefing)),
    ...section("Earlier attempts at this step", ...earlierAttempts(briefing)),
    ...section("Coordination", ...coordination(briefing)),
    ...section("Limits", ...boundaries(briefing)),
    ...section("Instructions", action.instructions ?? "Do this step's part of the objective."),
    ...section("Acceptance criteria", action.acceptance && list(action.acceptance)),
    ...section("Reply", replyContract(action)),
  ];
  return `${parts.join("\n\n")}\n`;
}
