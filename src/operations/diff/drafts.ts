import { type Compilation, compileTemplate } from "../../compiler/compile.js";
import { type Loaded, type Loader, OBJECTIVE, type Template } from "../../compiler/template.js";
import { suggest } from "../../plan/nearest.js";
import { quote, Refusal } from "../../plan/refusal.js";
import type { Project } from "../project.js";

/** A template on one side of a comparison, before it has values. */
export interface Draft {
  project: Project;
  name: string;
  root: Loaded;
}

const declares = ({ root }: Draft, input: string): boolean =>
  input === OBJECTIVE || (root.template?.inputs.has(input) ?? false);

/** The lists of choices that an input must meet: its own, and those of the inclusions that it is passed to. */
function choicesFor(template: Template, input: string, loader: Loader, seen = new Set<string>()): string[][] {
  const identity = `${template.source.file}\0${input}`;
  if (seen.has(identity)) return [];
  seen.add(identity);
  const hole = new RegExp(`\\{\\{\\s*${input}\\s*\\}\\}|<<${input}>>`);
  const inner = template.steps.flatMap(({ spec }) =>
    Object.entries(spec.inputs ?? {}).flatMap(([name, text]) => {
      const [start = "", end, ...more] = text.split(hole);
      const child = spec.template && loader.load(spec.template)?.template;
      if (!child || end === undefined || more.length > 0) return [];
      return choicesFor(child, name, loader, seen).map((choices) =>
        choices
          .filter((choice) => choice.startsWith(start) && choice.endsWith(end))
          .map((choice) => choice.slice(start.length, choice.length - end.length)),
      );
    }),
  );
  const own = template.inputs.get(input)?.choices;
  return own ? [own, ...inner] : inner;
}

/** A choice that suits all the drafts, if there are choices and one does. */
function commonChoice(input: string, drafts: Draft[]): string | undefined {
  const lists = drafts.flatMap(({ root, project }) =>
    root.template ? choicesFor(root.template, input, project.catalog) : [],
  );
  return lists[0]?.find((choice) => lists.every((list) => list.includes(choice)));
}

/** Refuses a value that none of the templates would take. */
export function checkDeclared(values: Record<string, string>, drafts: Draft[]): void {
  const stray = Object.keys(values).find((name) => !drafts.some((draft) => declares(draft, name)));
  if (stray === undefined || drafts.some(({ root }) => !root.template)) return;
  const declared = drafts.flatMap(({ root }) => [...root.template!.inputs.keys()]);
  throw new Refusal(
    `no template in this comparison has the input ${quote(stray)}`,
    suggest(stray, declared, "leave it out; a task or a stored plan keeps the values that it ran with"),
  );
}

/**
 * Compiles with those of `values` that the template declares. A required input without one stands for itself,
 * or takes a choice that suits all of `sides` if it can, so that the choice does not show as a change.
 */
export function compileDraft(draft: Draft, values: Record<string, string>, sides: Draft[]): Compilation {
  const standIn = (input: string): string =>
    commonChoice(input, sides) ?? commonChoice(input, [draft]) ?? `{{${input}}}`;
  const required = [...(draft.root.template?.inputs ?? [])].filter(
    ([name, input]) => name !== OBJECTIVE && input.default === undefined,
  );
  return compileTemplate({
    root: draft.root,
    name: draft.name,
    loader: draft.project.catalog,
    // Settings are no part of a plan, and an uncommitted settings file is on one side only.
    roles: sides.flatMap(({ project }) => Object.keys(project.settings.executors)),
    skills: sides.flatMap(({ project }) => Object.keys(project.settings.skills ?? {})),
    fallbacks: {},
    inputs: Object.fromEntries([
      ...required.map(([name]) => [name, standIn(name)]),
      ...Object.entries(values).filter(([name]) => declares(draft, name)),
    ]),
    exampleObjective: standIn(OBJECTIVE),
  });
}
