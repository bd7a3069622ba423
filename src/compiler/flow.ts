import { findCycles, invert, topologicalOrder } from "../plan/order.js";
import { isBranch, OUTCOMES, type Outcome } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { Report } from "./diagnostic.js";
import { holderOf, type Unit, type UnitStep } from "./unit.js";

const LONGEST_CYCLE_SHOWN = 200;

/** For each outcome, a bit for every branching step that must have ended that way. */
type Requirements = Record<Outcome, bigint>;

function reportCycle(cycle: UnitStep[], report: Report): void {
  const [first, second = first] = cycle as [UnitStep, UnitStep?];
  const ids = cycle.map((step) => step.spec.id);
  const shown = ids.length > LONGEST_CYCLE_SHOWN ? [...ids.slice(0, LONGEST_CYCLE_SHOWN), "..."] : ids;
  report(
    { path: ["steps", first.index, "needs", first.spec.needs!.indexOf(second.spec.id)] },
    {
      code: "cycle",
      message: `steps need each other in a circle: ${[...shown, ids[0]].join(" -> ")}`,
      hint: "remove one of these needs; to repeat work, use attempts or a when branch",
    },
  );
}

function checkBranches(
  unit: Unit,
  branching: string[],
  before: number[][],
  order: number[],
  report: Report,
): void {
  const bits = new Map(branching.map((id, bit) => [id, BigInt(bit)]));
  const readers = invert(before).map((later) => later.length);
  const known = new Map<number, Requirements>();
  for (const at of order) {
    const step = unit.steps[at]!;
    const required: Requirements = { succeeded: 0n, failed: 0n, skipped: 0n };
    step.needs.forEach((need, index) => {
      const earlier = before[at]![index]!;
      const inherited = need.on === "skipped" ? undefined : known.get(earlier);
      if (--readers[earlier]! === 0) known.delete(earlier);
      if (step.spec.join && !need.on) return;
      if (bits.has(need.step)) required[isBranch(need) ? need.on : "succeeded"] |= 1n << bits.get(need.step)!;
      if (inherited) for (const outcome of OUTCOMES) required[outcome] |= inherited[outcome];
    });
    const { succeeded, failed, skipped } = required;
    const contradicted = (succeeded & failed) | (succeeded & skipped) | (failed & skipped);
    if (contradicted === 0n) {
      if (readers[at]! > 0) known.set(at, required);
      continue;
    }
    const bit = contradicted.toString(2).length - 1;
    const sides = OUTCOMES.filter((outcome) => (required[outcome] >> BigInt(bit)) & 1n);
    report(
      { path: ["steps", step.index, "needs"] },
      {
        code: "unreachable-step",
        message: `${quote(step.spec.id)} can never run: it needs ${quote(branching[bit]!)} to have both ${sides.join(" and ")}`,
        hint: 'add join = "any" to run it after whichever side ran',
      },
    );
  }
}

/** Reports cycles, and steps that need both sides of a branch. */
export function checkFlow(unit: Unit, report: Report): void {
  const branches = unit.steps.filter(({ spec }) => spec.when && spec.when.status !== "succeeded");
  const branching = [...new Set(branches.map(({ spec }) => spec.when!.step))];
  if (!unit.looksAhead && branching.length === 0) return;
  const before = unit.steps.map((step) => step.needs.map((need) => holderOf(unit, need.step)!.position));
  const order = topologicalOrder(before);
  if (order.length < before.length) {
    for (const cycle of findCycles(before, order))
      reportCycle(
        cycle.map((at) => unit.steps[at]!),
        report,
      );
  }
  if (branching.length > 0) checkBranches(unit, branching, before, order, report);
}
