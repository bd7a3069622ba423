import type {
  Diff,
  EntryChange,
  PlanChanges,
  StepChange,
  StepChanges,
  TemplateChanges,
} from "../../operations/diff/diff.js";
import type { Json } from "../../operations/types.js";
import { type Colors, counted, plain } from "../terminal.js";
import { lineDiff } from "./line-diff.js";

const SHORT_VALUE = 40;
const SHORT_HASH = 12;

const oneLine = (text: string): string => plain(text).replaceAll("\n", " ");
const compact = (value: Json): string => (value === null ? "(not set)" : plain(JSON.stringify(value)));
const isShort = (value: Json, width: number): boolean =>
  compact(value).length <= width && !compact(value).includes("\\n");

/** A prompt by its lines, a list by its items, a table by its keys. */
function linesOf(value: Json): string[] {
  if (value === null || value === "") return [];
  if (typeof value !== "object") return String(value).split("\n");
  if (Array.isArray(value))
    return value.flatMap((item) =>
      typeof item === "string" && item.includes("\n") ? linesOf(item) : compact(item),
    );
  return Object.keys(value)
    .sort()
    .map((key) => `${compact(key).slice(1, -1)} = ${compact(value[key]!)}`);
}

function valueLines(label: string, before: Json, after: Json, colors: Colors): string[] {
  const hidden =
    compact(before) === compact(after) ||
    plain(linesOf(before).join("\n")) === plain(linesOf(after).join("\n"));
  if (isShort(before, SHORT_VALUE) && isShort(after, SHORT_VALUE) && compact(before) !== compact(after))
    return [`    ${label}: ${colors.red(compact(before))} → ${colors.green(compact(after))}`];
  const paint = { " ": String, "-": colors.red, "+": colors.green };
  return [
    `    ${label}:${hidden ? colors.dim(" (the difference does not show in text; see --json)") : ""}`,
    ...lineDiff(linesOf(before), linesOf(after)).map(
      ({ mark, text }) => `      ${mark === "@" ? colors.dim("  …") : paint[mark](`${mark} ${plain(text)}`)}`,
    ),
  ];
}

function changeLines(noun: string, { step, fields, before, after }: StepChange, colors: Colors): string[] {
  return [
    colors.yellow(`~ ${noun} ${oneLine(step)}`),
    ...fields.flatMap((field) => valueLines(field, before[field] ?? null, after[field] ?? null, colors)),
  ];
}

function stepLines(noun: string, steps: StepChanges, { definitions }: PlanChanges, colors: Colors): string[] {
  const definitionLines = (id: string): string[] =>
    Object.entries(definitions.added[id]!).flatMap(([field, value]) =>
      isShort(value, 2 * SHORT_VALUE)
        ? `    ${field}: ${colors.green(compact(value))}`
        : valueLines(field, null, value, colors),
    );
  return [
    ...steps.removed.map((id) => colors.red(`- ${noun} ${oneLine(id)}`)),
    ...steps.added.flatMap((id) => [colors.green(`+ ${noun} ${oneLine(id)}`), ...definitionLines(id)]),
    ...steps.changed.flatMap((change) => changeLines(noun, change, colors)),
  ];
}

function pinLine({ name, before, after }: EntryChange, colors: Colors): string {
  if (before === null) return colors.green(`+ pin ${oneLine(name)}`);
  if (after === null) return colors.red(`- pin ${oneLine(name)}`);
  return `${colors.yellow(`~ pin ${oneLine(name)}`)} ${colors.dim("(another meaning, the same version)")}`;
}

function planLines(changes: PlanChanges, colors: Colors): string[] {
  const tableLines = (table: "inputs" | "outputs" | "fallbacks" | "budget"): string[] =>
    changes[table].length === 0
      ? []
      : [
          colors.yellow(`~ ${table}`),
          ...changes[table].flatMap(({ name, before, after }) =>
            valueLines(oneLine(name), before, after, colors),
          ),
        ];
  return [
    ...changes.pins.map((pin) => pinLine(pin, colors)),
    ...(["inputs", "outputs", "fallbacks", "budget"] as const).flatMap(tableLines),
    ...stepLines("inclusion", changes.inclusions, changes, colors),
    ...stepLines("step", changes, changes, colors),
    ...(changes.reordered ? [colors.yellow("~ the steps stand in another order")] : []),
  ];
}

const STATUS: Record<TemplateChanges["status"], string> = {
  added: "is new",
  removed: "was removed",
  changed: "changed",
  repaired: "had errors before, so all of it is shown as new",
  broken: "has errors, so it cannot be compared",
};

function tally(changes: StepChanges[]): string {
  const total = (key: keyof StepChanges): number => changes.reduce((sum, each) => sum + each[key].length, 0);
  return `${counted(total("added"), "step")} added, ${total("removed")} removed, ${total("changed")} changed`;
}

function sideLabel(side: Diff["to"]): string {
  const id =
    "plan_hash" in side
      ? side.plan_hash.slice(0, "sha256:".length + SHORT_HASH)
      : side.commit?.slice(0, SHORT_HASH);
  return oneLine(id === undefined || side.target.startsWith(id) ? side.target : `${side.target} (${id})`);
}

export function diffLines(diff: Diff, colors: Colors): string[] {
  const [from, to] = [sideLabel(diff.from), sideLabel(diff.to)];
  if (!diff.differs) return [`${colors.green("✓")} No difference between ${from} and ${to}`];
  const header = [colors.bold(`--- ${from}`), colors.bold(`+++ ${to}`), ""];
  if (!("templates" in diff)) return [...header, ...planLines(diff, colors), "", tally([diff])];
  return [
    ...header,
    ...diff.templates.flatMap((each) => [
      colors.bold(`Template ${oneLine(each.template)} ${STATUS[each.status]}`),
      ...planLines(each, colors),
      "",
    ]),
    `${counted(diff.templates.length, "template")}: ${tally(diff.templates)}`,
  ];
}
