/** Dataflow, conditions on verdicts, and declared loops. */
import type { KeyPath } from "../../compiler/diagnostic.js";
import { INTERNAL, leavesOf, rewrite, variable } from "../../plan/expr.js";
import type { ActionStep, Expr, OutputRef, Repeat, Step } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { all, op, outputOf } from "../yaml/lowering.js";
import { actionOf, type Context } from "./action.js";
import { circleOf } from "./dependencies.js";
import { idOf, layOut, lineOf, siblingNeeds, type Unit } from "./layout.js";
import { type LoopSpec, pathOf, type StepSpec } from "./pipeline.js";
import { leadsTo, ranksOf } from "./search.js";

interface StepUnit extends Unit {
  step: StepSpec;
  isFix?: boolean;
}

interface LoopUnit extends Unit {
  spec: LoopSpec;
  until: Expr;
  path: KeyPath;
}

type Units = Map<string, StepUnit>;

const readBy = (condition: Expr, units: Units): StepUnit[] =>
  (leavesOf(condition) as OutputRef[]).map(({ step }) => units.get(step)!);
const verdictOf = ({ step }: StepUnit): string => `${INTERNAL}verdict:${step.id}`;

function loopUnit(
  spec: LoopSpec,
  at: number,
  until: Expr,
  units: Units,
  { dependencies, report }: Context,
): LoopUnit {
  const loop: LoopUnit = {
    label: spec.id,
    index: Infinity,
    needs: new Set(),
    spec,
    until,
    path: ["loops", at],
  };
  for (const key of ["body", "fix"] as const) {
    spec[key]?.forEach((id, index) => {
      const path = [...loop.path, key, index];
      const unit = dependencies.find(id, path) && units.get(id)!;
      if (unit?.loop)
        report(
          { path },
          {
            code: "unsupported-flow",
            message: `${quote(id)} is already part of the loop ${quote(unit.loop.label)}`,
            hint: "loops do not nest or overlap; list a step once",
          },
        );
      else if (unit) Object.assign(unit, { loop, isFix: key === "fix" });
      loop.index = Math.min(loop.index, unit?.index ?? Infinity);
    });
  }
  for (const unit of readBy(until, units)) {
    if (unit.loop !== loop) loop.needs.add(unit);
    else if (unit.isFix)
      report(
        { path: [...loop.path, "until"] },
        {
          code: "bad-reference",
          message: `until is tested before ${quote(unit.label)} runs`,
          hint: "test a verdict of the body",
        },
      );
  }
  return loop;
}

function checkResumers(units: Units, loops: LoopUnit[], { dependencies, report }: Context): void {
  const needs = siblingNeeds([...units.values(), ...loops]);
  const neededBy = (unit: Unit): Set<Unit> => needs.get(unit)!;
  const outermost = (unit: Unit): Unit => lineOf(unit)[0]!;
  const follows = (a: Unit, b: Unit): boolean =>
    a.loop === b.loop ? leadsTo(a, b, neededBy) : leadsTo(outermost(a), outermost(b), neededBy);
  const rankOf = ranksOf([...needs.keys()], neededBy);
  const resumers = [...units.values()]
    .filter(({ step }) => step.resume !== undefined && !step.fork)
    .sort((a, b) => rankOf(outermost(a)) - rankOf(outermost(b)) || rankOf(a) - rankOf(b));
  // In this order, one that follows the last follows all.
  const latest = new Map<StepSpec, StepUnit>();
  for (const unit of resumers) {
    const session = dependencies.sessionOf(unit.step);
    const rival = latest.get(session);
    latest.set(session, unit);
    if (rival && !follows(unit, rival) && !follows(rival, unit))
      report(
        { path: pathOf(unit.step, "resume") },
        {
          code: "invalid-value",
          message: `${quote(rival.label)} and ${quote(unit.label)} could add to the conversation of ${quote(session.id)} at the same time`,
          hint: "give them `fork: true`, or order them with after",
        },
      );
  }
}

/** A fix opens the round after the one that it repairs, so the last round has none, and a resume starts with one. */
export function lowerVersion2(
  context: Context,
  isWanted: Map<StepSpec, Expr>,
  untils: Expr[],
): Step[] | undefined {
  const { pipeline, dependencies, report } = context;
  const units: Units = new Map(
    [...dependencies.byId.values()].map((step) => [
      step.id,
      { label: step.id, index: step.index, needs: new Set(), step },
    ]),
  );
  const loops = pipeline.loops.map((spec, at) => loopUnit(spec, at, untils[at]!, units, context));
  const labels = new Set(units.keys());
  for (const loop of loops) {
    if (labels.has(loop.label))
      report(
        { path: [...loop.path, "id"] },
        {
          code: "duplicate-step",
          message: `a step or another loop is named ${quote(loop.label)}`,
          hint: "rename one of them",
        },
      );
    labels.add(loop.label);
  }
  const fixes = new Map<Unit | undefined, StepUnit[]>(loops.map((loop) => [loop, []]));
  for (const unit of units.values()) if (unit.isFix) fixes.get(unit.loop)!.push(unit);
  for (const unit of units.values()) {
    const waited = [
      ...dependencies.of(unit.step).map(({ id }) => units.get(id)!),
      ...readBy(isWanted.get(unit.step)!, units),
    ];
    const isOfRoundBefore = (need: StepUnit): boolean =>
      unit.isFix === true && need.loop === unit.loop && !need.isFix;
    const ownFixes = unit.isFix ? [] : (fixes.get(unit.loop) ?? []);
    unit.needs = new Set([...waited.filter((need) => !isOfRoundBefore(need)), ...ownFixes]);
  }
  checkResumers(units, loops, context);

  const placed = (condition: Expr, reader?: StepUnit): Expr =>
    rewrite(condition, (leaf) => {
      const unit = units.get((leaf as OutputRef).step)!;
      return reader?.isFix && unit.loop === reader.loop
        ? variable(verdictOf(unit))
        : outputOf(idOf(unit), "verdict");
    });
  const stepOf = (unit: StepUnit): ActionStep => {
    const mayBeSkipped = (producer: StepSpec): boolean =>
      producer.when !== undefined ||
      units.get(producer.id)!.isFix === true ||
      (producer === unit.step && unit.loop !== undefined);
    const action = actionOf(unit.step, idOf(unit), context, (file) =>
      dependencies.producersOf(file).some(mayBeSkipped),
    );
    const condition = all(
      unit.isFix ? op("gt", { var: idOf(unit.loop!) }, 1) : true,
      placed(isWanted.get(unit.step)!, unit),
    );
    if (unit.loop && unit.step.verdict) action.set![verdictOf(unit)] = outputOf(action.id, "verdict");
    return { ...action, if: condition === true ? undefined : condition };
  };
  const repeatOf = ({ spec, until }: LoopUnit): Repeat => ({
    until: placed(until),
    max: spec.max_rounds,
    on_max: spec.on_exhausted === "continue" ? "continue" : undefined,
  });
  return layOut<StepUnit | LoopUnit>(
    [...units.values(), ...loops],
    (unit) => ("step" in unit ? stepOf(unit) : { name: unit.label, repeat: repeatOf(unit) }),
    ([first, ...rest]) =>
      report(
        { path: "step" in first! ? pathOf(first.step, "id") : [...first!.path, "id"] },
        {
          code: "cycle",
          message: `these wait for each other in a circle: ${circleOf([first!, ...rest].map(({ label }) => label))}`,
          hint: "remove one after, resume or inject, or move the step into the loop",
        },
      ),
  );
}
