/** An agent-os file as its author meant it: keys checked, and defaults left out. */

import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import { quote } from "../../plan/refusal.js";
import { missingKey } from "../findings.js";
import { isTable } from "../is-table.js";
import { type Read, readMapping, withoutDefaults } from "../yaml/values.js";
import {
  CHECK_KEYS,
  commonKeys,
  DEFAULTS,
  REQUIRED,
  type StepType,
  sagaKeys,
  TYPE_KEYS,
  topKeys,
} from "./schema.js";

type Keys = typeof TYPE_KEYS;
type AllKeys = Keys["agent"] &
  Keys["tool"] &
  Keys["condition"] &
  Keys["for_each"] &
  Keys["loop"] &
  Keys["verify"] &
  Keys["saga"];

export type Check = Read<(typeof CHECK_KEYS)["tool"] & (typeof CHECK_KEYS)["agent"]>;
export type SagaEntry = Read<typeof sagaKeys>;

export interface StepSpec extends Omit<Read<typeof commonKeys & AllKeys>, "steps" | "body" | "checks"> {
  id: string;
  type: StepType;
  /** The list of a `for_each` or a `loop`. */
  inner?: StepSpec[];
  checks?: Check[];
  entries?: SagaEntry[];
}

export interface Workflow extends Omit<Read<typeof topKeys>, "steps"> {
  steps: StepSpec[];
}

const INNER_KEY: Partial<Record<StepType, string>> = { for_each: "steps", loop: "body" };

function readCheck(raw: unknown, at: KeyPath, report: Report): Check {
  const isAgent = isTable(raw) && (raw.type === "agent" || (raw.type !== "tool" && "template" in raw));
  const check: Check | undefined = isAgent
    ? readMapping(CHECK_KEYS.agent, raw, at, report, ["type", "template", "prompt"])
    : readMapping(CHECK_KEYS.tool, raw, at, report, ["type", "tool"]);
  return withoutDefaults(check ?? {}, DEFAULTS);
}

/** Says of a key that another type of step has that it would be ignored here. */
function reporterFor(type: StepType, at: KeyPath, report: Report): Report {
  return (site, finding) => {
    const key = String(site.path.at(-1));
    const owner = Object.entries(TYPE_KEYS).find(([, keys]) => Object.hasOwn(keys, key))?.[0];
    if (finding.code !== "unknown-key" || !owner || site.path.length > at.length + 1)
      return report(site, finding);
    const hint =
      INNER_KEY[type] && /^(steps|body)$/.test(key)
        ? `call it ${INNER_KEY[type]}`
        : `remove it; it belongs to type: ${owner}`;
    report(site, { code: "misplaced-key", message: `a step of type ${type} has no ${quote(key)}`, hint });
  };
}

type Shape = typeof commonKeys & AllKeys;

const shapes = new Map<StepType | undefined, Shape>();

/** One object for each type, since the checks of its keys get faster with use. A step of no known type may have any key. */
function shapeOf(type: StepType | undefined): Shape {
  if (!shapes.has(type))
    shapes.set(type, Object.assign({}, commonKeys, ...(type ? [TYPE_KEYS[type]] : Object.values(TYPE_KEYS))));
  return shapes.get(type)!;
}

function readStep(raw: unknown, at: KeyPath, report: Report): StepSpec {
  const type =
    isTable(raw) && typeof raw.type === "string" && Object.hasOwn(TYPE_KEYS, raw.type)
      ? (raw.type as StepType)
      : undefined;
  const shape = shapeOf(type);
  const required = ["id", "type", ...(type ? REQUIRED[type] : [])] as "id"[];
  const {
    description: _,
    steps,
    body,
    checks,
    retry,
    ...own
  } = readMapping(shape, raw, at, type ? reporterFor(type, at, report) : report, required) ?? {};
  const step = withoutDefaults(
    { ...own, retry: withoutDefaults(retry ?? {}, DEFAULTS) },
    DEFAULTS,
  ) as StepSpec;
  const innerKey = type && INNER_KEY[type];
  if (innerKey) step.inner = readSteps(steps ?? body ?? [], [...at, innerKey], report);
  if (type === "saga")
    step.entries = steps?.map((entry, index) =>
      withoutDefaults(
        readMapping(sagaKeys, entry, [...at, "steps", index], report, ["tool"]) ?? {},
        DEFAULTS,
      ),
    );
  step.checks = checks?.map((check, index) => readCheck(check, [...at, "checks", index], report));
  if (type !== "verify" || !isTable(raw)) return step;
  if (!raw.checks && !raw.tool)
    report({ path: at }, missingKey("checks", "list its checks, or give it a tool and args"));
  for (const key of ["tool", "args", "expect"].filter((each) => checks && each in own))
    report(
      { path: [...at, key], key: true },
      {
        code: "misplaced-key",
        message: `beside checks, ${key} would be ignored`,
        hint: "move it into one of the checks",
      },
    );
  return step;
}

function readSteps(raw: unknown[], at: KeyPath, report: Report): StepSpec[] {
  return raw.map((step, index) => readStep(step, [...at, index], report));
}

export function readWorkflow(data: unknown, report: Report): Workflow {
  const { description: _, steps = [], harness, ...top } = readMapping(topKeys, data, [], report, ["steps"])!;
  const workspace = harness?.workspace && withoutDefaults(harness.workspace, DEFAULTS);
  return {
    ...withoutDefaults({ ...top, harness: { workspace } }, DEFAULTS),
    steps: readSteps(steps, ["steps"], report),
  };
}

/** Every name that a step of the file puts into a scope. */
export function namesIn(steps: StepSpec[]): string[] {
  return steps.flatMap(({ type, output_key, item = DEFAULTS.item, collect = {}, inner = [] }) => [
    ...(output_key ? [output_key] : []),
    ...(type === "for_each" ? [item, ...Object.keys(collect)] : []),
    ...namesIn(inner),
  ]);
}

/** The names that these steps leave in their own scope. Those set inside a `for_each` stay with its items. */
export function namesLeftBy(steps: StepSpec[]): string[] {
  return steps.flatMap(({ type, output_key, collect = {}, inner = [] }) => [
    ...(output_key ? [output_key] : []),
    ...Object.keys(collect),
    ...(type === "loop" ? namesLeftBy(inner) : []),
  ]);
}
