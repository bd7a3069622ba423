/** Routes as conditions on steps, and back-jumps as loops. */
import { INTERNAL, variable } from "../../plan/expr.js";
import type { ActionStep, Exit, Expr, Repeat, Step } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { all, any, hasStatus, op, outputOf } from "../yaml/lowering.js";
import { actionOf, type Context, checkOf } from "./action.js";
import { findLoops, type Loop } from "./back-jumps.js";
import { circleOf } from "./dependencies.js";
import { goesBack, type Jump, type Node, nodesOf } from "./jumps.js";
import { idOf, layOut, lineOf, uniqueLabels } from "./layout.js";
import { isRouted, pathOf, type StepSpec } from "./pipeline.js";
import { checkResumers, checkRoutes } from "./route-checks.js";
import { END, FAIL, routesOf } from "./routes.js";
import { shareCalls } from "./shared-calls.js";

/** What a step with routes sets: where they lead, whether that is back, and whether it may go back no more. */
export const [GOTO, BACK, EXHAUSTED] = [`${INTERNAL}goto`, `${INTERNAL}back`, `${INTERNAL}exhausted`];

const gotoOf = (jump: Jump): string => jump.goto.join(", ");
const isEscape = ({ on }: Jump): boolean => on === "max_iterations";
const isExhausted = (node: Node): Expr => (goesBack(node) ? outputOf(idOf(node), EXHAUSTED) : false);
const isTaken = (jump: Jump): Expr =>
  isEscape(jump) ? isExhausted(jump.origin) : op("eq", outputOf(idOf(jump.origin), GOTO), gotoOf(jump));

function fits({ origin, on }: Jump): Expr {
  if (typeof on === "number") return op("eq", outputOf(idOf(origin), "match"), on);
  return hasStatus(idOf(origin), on === "success" ? "succeeded" : "failed");
}

/** Where a loop's jumps do not all run the same steps again, a variable says which of them began the pass. */
const causeOf = (loop: Loop): string => `${INTERNAL}cause:${loop.label}`;
const nameOf = (jump: Jump): string => `${jump.origin.label} to ${gotoOf(jump)}`;

function wasCausedBy(loop: Loop, jumps: Jump[]): Expr {
  if (jumps.length === loop.reruns.size || jumps.length === 0) return jumps.length > 0;
  return op("in", variable(causeOf(loop)), jumps.map(nameOf));
}

function conditionOf(node: Node): Expr {
  const loops = lineOf(node).slice(0, -1) as Loop[];
  const isAgain = (loop: Loop): Expr => op("gt", { var: idOf(loop) }, 1);
  const jumpsOf = (loop: Loop, counts: (jump: Jump, rerun: Set<Node>) => boolean): Jump[] =>
    [...loop.reruns].filter((entry) => counts(...entry)).map(([jump]) => jump);
  // The innermost loop that is repeating decides, even in an outer pass that left the step out.
  if (node === node.root)
    return loops.reduce((outer: Expr, loop) => {
      const isRerun = wasCausedBy(
        loop,
        jumpsOf(loop, (_, rerun) => rerun.has(node)),
      );
      const isFirst = op("not", isAgain(loop));
      return outer === true ? any(isFirst, isRerun) : any(all(isFirst, outer), all(isAgain(loop), isRerun));
    }, true);
  const returns = loops.map((loop) =>
    all(
      isAgain(loop),
      wasCausedBy(
        loop,
        jumpsOf(loop, ({ targets }) => targets.includes(node)),
      ),
    ),
  );
  return any(...node.entries.map(isTaken), ...returns);
}

function decisionsOf(node: Node): Record<string, Expr> {
  const choices = node.jumps.filter((jump) => !isEscape(jump));
  const choose = (jumps: Jump[], name: (jump: Jump) => string, otherwise: Expr): Expr =>
    op("case", ...jumps.flatMap((jump) => [fits(jump), name(jump)]), otherwise);
  if (choices.length === 0) return {};
  const set: Record<string, Expr> = { [GOTO]: choose(choices, gotoOf, null) };
  if (!goesBack(node)) return set;
  const isBack = any(...choices.filter((jump) => jump.isBack).map(fits));
  const count = `${INTERNAL}jumps:${node.step.id}`;
  set[count] = op("add", variable(count), isBack);
  set[BACK] = isBack;
  set[EXHAUSTED] = all(isBack, op("ge", op("add", variable(count), 1), node.step.max_iterations));
  for (const loop of (lineOf(node).slice(0, -1) as Loop[]).filter(({ reruns }) => reruns.size > 1)) {
    const own = choices.filter((jump) => loop.reruns.has(jump));
    if (own.length > 0) set[causeOf(loop)] = choose(own, nameOf, variable(causeOf(loop)));
  }
  return set;
}

function exitsOf(node: Node): Exit[] {
  return node.jumps.flatMap((jump): Exit[] => {
    if (gotoOf(jump) === END) return [{ if: isTaken(jump) }];
    const why = isEscape(jump) ? "has reached max_iterations, and routes" : "routes";
    const error = `${quote(node.step.id)} ${why} to ${FAIL}; see what it said with \`horde logs\`, and start again with \`horde rerun\``;
    return gotoOf(jump) === FAIL ? [{ if: isTaken(jump), error }] : [];
  });
}

function stepOf(node: Node, isWanted: Expr, context: Context): ActionStep {
  // A first pass may come before the step that writes the file. A file that no step writes is a mistake.
  const mayLack = (file: string): boolean =>
    node.loop !== undefined && context.dependencies.producersOf(file).length > 0;
  const action = actionOf(node.step, idOf(node), context, mayLack);
  const [condition, exits] = [all(isWanted, conditionOf(node)), exitsOf(node)];
  return {
    ...action,
    if: condition === true ? undefined : condition,
    tolerate: node.jumps.some((jump) => jump.on === "failure" && gotoOf(jump) !== FAIL) || undefined,
    set: { ...action.set, ...decisionsOf(node) },
    exits: exits.length > 0 ? exits : undefined,
  };
}

function repeatOf({ reruns }: Loop): Repeat {
  const jumps = [...reruns.keys()];
  const stuck = jumps.filter(({ origin }) => !origin.jumps.some(isEscape));
  const limits = new Set(
    stuck.map(
      ({ origin: { step } }) => `${quote(step.id)} has reached max_iterations (${step.max_iterations})`,
    ),
  );
  return {
    until: op("not", any(...jumps.map((jump) => all(isTaken(jump), op("not", isExhausted(jump.origin)))))),
    // The origins' own counters end it first.
    max: jumps.reduce((sum, { origin }) => sum + origin.step.max_iterations, 0),
    give_up:
      stuck.length > 0
        ? {
            if: any(...stuck.map((jump) => all(isTaken(jump), isExhausted(jump.origin)))),
            error: `loop did not converge: ${[...limits].join(", or ")}`,
          }
        : undefined,
  };
}

/** `isWanted` has each step's `when`. Undefined after an error. */
export function lowerVersion1(
  context: Context,
  isWanted: Map<StepSpec, Expr>,
  hasErrors: () => boolean,
): Step[] | undefined {
  const { pipeline, dependencies, report } = context;
  const needs = new Map(pipeline.steps.map((step) => [step, dependencies.of(step)]));
  const routes = new Map(pipeline.steps.map((step) => [step, routesOf(step, context)]));
  for (const step of pipeline.steps) checkOf(step, report);
  checkResumers(context);
  const labelFor = uniqueLabels(dependencies.byId.keys());
  const found = nodesOf(context, needs, routes, labelFor);
  if (!found) return undefined;
  checkRoutes(found, context);
  const loops = hasErrors() ? [] : findLoops(found, labelFor, report);
  if (hasErrors()) return undefined;
  const nodes = shareCalls(found, loops);
  const steps = layOut<Node | Loop>(
    [...nodes, ...loops],
    (unit) => ("step" in unit ? stepOf(unit, isWanted.get(unit.step)!, context) : { repeat: repeatOf(unit) }),
    (cycle) =>
      report(
        { path: pathOf(pipeline.steps.find(({ index }) => index === cycle[0]!.index)!, "id") },
        {
          code: "unsupported-flow",
          message: `with their loops, these would wait for each other: ${circleOf(cycle.map(({ label }) => label))}`,
          hint: "make the steps between a loop's first and last step part of it",
        },
      ),
  );
  // A step that no route reaches is still a step of the plan.
  const reached = new Set(nodes.map(({ step }) => step));
  const idle = pipeline.steps.filter((step) => isRouted(step) && !reached.has(step));
  return (
    steps && [
      ...steps,
      ...idle.map((step) => ({ ...actionOf(step, step.id, context, () => false), if: false })),
    ]
  );
}
