import * as z from "zod/mini";
import type { Finding, KeyPath, Report } from "../../compiler/diagnostic.js";
import { missingKey } from "../findings.js";
import { isTable } from "../is-table.js";
import { readTable } from "../table.js";
import type { TomlDocument } from "./document.js";

const text = z.string().check(z.minLength(1));
const texts = z.array(text).check(z.minLength(1));
const values = z.record(z.string(), z.unknown());

const script = z.strictObject({
  /** One per attempt. The last holds for all later ones. */
  outcomes: z.optional(z.array(z.enum(["succeeded", "failed"])).check(z.minLength(1))),
  outputs: z.optional(values),
  error: z.optional(text),
});

const stepExpectation = z.strictObject({
  state: z.optional(z.enum(["succeeded", "failed", "skipped", "not_needed", "blocked", "compensated"])),
  attempts: z.optional(z.int().check(z.gte(0))),
  roles: z.optional(z.array(text)),
  outputs: z.optional(values),
  instructions_contain: z.optional(texts),
  command_contains: z.optional(texts),
  error_contains: z.optional(texts),
});

/** The keys of a file in `.horde/tests`. */
export const testCaseKeys = {
  description: z.optional(z.string()),
  template: text,
  objective: z.optional(text),
  inputs: z.optional(z.record(z.string(), z.string())),
  steps: z.optional(z.record(z.string(), script)),
  expect: z.strictObject({
    status: z.optional(z.enum(["succeeded", "failed"])),
    outputs: z.optional(values),
    steps: z.optional(z.record(z.string(), stepExpectation)),
  }),
};

export type TestCase = z.infer<z.ZodMiniObject<typeof testCaseKeys>>;
export type Script = z.infer<typeof script>;
export type StepExpectation = z.infer<typeof stepExpectation>;

const ADD_EXPECTATION = 'say what must hold, as in status = "succeeded" under [expect]';

/** `[steps.a.b]` is a table inside the step `a`, where its author meant the step `a.b`. */
function withQuotingHint(finding: Finding, path: KeyPath, data: unknown): Finding {
  const value = path.reduce((table, key) => (isTable(table) ? table[key] : undefined), data);
  const isNested = finding.code === "unknown-key" && path.at(-3) === "steps" && isTable(value);
  if (!isNested || String(finding.hint).startsWith("did you mean")) return finding;
  const header = `${path.slice(0, -2).join(".")}."${path.slice(-2).join(".")}"`;
  return { ...finding, hint: `put a step name that has a dot in quotes, as in [${header}]` };
}

function expectsSomething({ steps = {}, ...task }: TestCase["expect"]): boolean {
  return [task, ...Object.values(steps)].some(
    ({ outputs = {}, ...rest }) => Object.keys({ ...outputs, ...rest }).length > 0,
  );
}

/** Undefined if the file has a problem, which is then among the document's. */
export function readTestCase({ data, problems, report }: TomlDocument): TestCase | undefined {
  if (!data) return undefined;
  const hinted: Report = (site, finding) => report(site, withQuotingHint(finding, site.path, data));
  const read = readTable(testCaseKeys, data, [], hinted);
  if (!("template" in data))
    report({ path: [] }, missingKey("template", 'add template = "NAME" above the first [header]'));
  if (!("expect" in data)) report({ path: [] }, missingKey("expect", ADD_EXPECTATION));
  if (read.expect && !expectsSomething(read.expect))
    report(
      { path: ["expect"], key: true },
      { code: "missing-key", message: "the case expects nothing, so it cannot fail", hint: ADD_EXPECTATION },
    );
  return problems.length === 0 ? (read as TestCase) : undefined;
}
