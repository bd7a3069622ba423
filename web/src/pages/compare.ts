import { get } from "../api";
import { type Child, h } from "../dom";
import { asText, NONE, shortHash } from "../format";
import { graphView } from "../graph/view";
import { go, link, type Visit } from "../routes";
import type { Graph, PlanDiff } from "../types";
import { field, loaded, muted, panel, row, submit, table, textBlock } from "../widgets";

type PlanGraph = Graph & { plan_hash: string };

const planOf = (target: string): Promise<PlanGraph> => get("/v1/plans/graph", { target });

function side(title: string, plan: PlanGraph, marks = new Map<string, string>()): HTMLElement {
  const view = graphView();
  view.show({ ...plan, nodes: plan.nodes.map((node) => ({ ...node, state: marks.get(node.id) })) });
  return panel(title, h("code", { class: "muted" }, `plan ${shortHash(plan.plan_hash)}`), view.element);
}

function marksOf(diff: PlanDiff, own: "added" | "removed"): Map<string, string> {
  const marks = new Map<string, string>();
  for (const changes of [diff, diff.inclusions]) {
    for (const id of changes[own]) marks.set(id, own);
    for (const { step } of changes.changed) marks.set(step, "changed");
  }
  return marks;
}

const definition = (fields: object = {}): string =>
  Object.entries(fields)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}`)
    .join("\n");

function differences(diff: PlanDiff): HTMLElement {
  if (!diff.differs) return panel("Differences", muted("None: both are the same plan."));
  const cell = (value: unknown): Child => (value == null ? NONE : textBlock(asText(value)));
  const change = (what: string, before: unknown, after: unknown) => row(what, cell(before), cell(after));
  const steps = [diff, diff.inclusions].map(({ added, removed, changed }) => [
    added.map((id) => change(`${id}: added`, null, definition(diff.definitions.added[id]))),
    removed.map((id) => change(`${id}: removed`, definition(diff.definitions.removed[id]), null)),
    changed.map(({ step, fields, before, after }) =>
      fields.map((key) => change(`${step}: ${key}`, before[key], after[key])),
    ),
  ]);
  const entries = (["inputs", "outputs", "fallbacks", "budget", "pins"] as const).map((part) =>
    diff[part].map(({ name, before, after }) => change(`${part}: ${name}`, before, after)),
  );
  return panel(
    "Differences",
    h("div", { class: "changes" }, table(["What", "Before", "After"], h("tbody", {}, steps, entries))),
    diff.reordered && muted("The steps that both plans have stand in another order."),
  );
}

async function comparison(from: string, to: string): Promise<Child> {
  if (!to) return side(from, await planOf(from));
  const [diff, before, after] = await Promise.all([
    get<PlanDiff>("/v1/plans/diff", { from, to }),
    planOf(from),
    planOf(to),
  ]);
  return [
    h(
      "div",
      { class: "halves" },
      // A template takes the other side's inputs in the diff, which gives it another hash than it has alone.
      side(`Before: ${from}`, { ...before, plan_hash: diff.from.plan_hash }, marksOf(diff, "removed")),
      side(`After: ${to}`, { ...after, plan_hash: diff.to.plan_hash }, marksOf(diff, "added")),
    ),
    differences(diff),
  ];
}

export function comparePage({ query }: Visit): Child {
  const [from, to] = [query.get("from") ?? "", query.get("to") ?? ""];
  const placeholder = "Task, plan hash or template";
  const before = h("input", { value: from, placeholder, required: true, size: 34 });
  const after = h("input", { value: to, placeholder, size: 34 });
  const onsubmit = submit(() => go(link("compare", { from: before.value.trim(), to: after.value.trim() })));
  return [
    h("h1", {}, "Compare plans"),
    h(
      "form",
      { class: "line", onsubmit },
      field("Before", before),
      field("After", after),
      h("button", { class: "primary" }, "Compare"),
    ),
    from ? loaded(() => comparison(from, to)) : muted("Name one plan to see it, or two to see what differs."),
  ];
}
