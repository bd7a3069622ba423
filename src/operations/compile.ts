import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod/mini";
import { type Compilation, compileTemplate, type PinnedPlan } from "../compiler/compile.js";
import { type Diagnostic, isError, locateAll, type Problem } from "../compiler/diagnostic.js";
import { unknownTemplate } from "../compiler/inclusions.js";
import { type Loaded, OBJECTIVE } from "../compiler/template.js";
import { Catalog, PROJECT_FOLDER } from "../formats/catalog.js";
import { readTextFile, sourceOf, withoutBom } from "../formats/text-file.js";
import type { Plan } from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import type { Settings } from "../settings/schema.js";
import { InvalidFiles } from "./errors.js";
import { checkInput, type Place, placeKeys, placeOf } from "./operation.js";
import { loadSettings } from "./settings.js";

export const EXAMPLE_OBJECTIVE = "example task";

/** What a template is compiled with. */
export const valueKeys = {
  objective: z.optional(z.string()),
  objectiveFile: z.optional(z.string()),
  inputs: z.optional(z.record(z.string(), z.string())),
};

/** A template's name, or the path of its file. */
export const templateKey = z.string().check(z.minLength(1));

const compileInput = z.strictObject({ ...placeKeys, ...valueKeys, template: templateKey });
export type CompileInput = z.infer<typeof compileInput>;
type Values = Pick<CompileInput, keyof typeof valueKeys>;

function readObjective(path: string): string {
  const { text, fault } = readTextFile(resolve(path));
  if (fault) throw new Refusal(`--objective-file ${path}: ${fault.message}`, String(fault.hint));
  // The line break that an editor adds at the end is not part of the objective.
  return withoutBom(text).replace(/\n$/, "");
}

export function inputsOf({ objective, objectiveFile, inputs = {} }: Values): Record<string, string> {
  const given = [objective, objectiveFile, inputs[OBJECTIVE]].filter((value) => value !== undefined);
  if (given.length === 0) return inputs;
  if (given.length > 1)
    throw new Refusal(
      "the objective is given more than once",
      "use one of --objective, --objective-file and --input task=",
    );
  const text = objectiveFile === undefined ? given[0]! : readObjective(objectiveFile);
  if (text.trim() === "") throw new Refusal("the objective is empty", "say what the task should do");
  return { ...inputs, [OBJECTIVE]: text };
}

/** A repository's templates and settings, read once. */
export class Project {
  readonly catalog: Catalog;
  readonly settings: Settings;
  readonly settingsProblems: Problem[];

  constructor(readonly place: Place) {
    this.catalog = new Catalog(place.repo);
    ({ settings: this.settings, problems: this.settingsProblems } = loadSettings(place));
  }

  /** By name, else by path: from the current folder, then from the repository. */
  find(target: string): Loaded | undefined {
    const path = this.pathOf(target);
    return path === undefined ? this.catalog.load(target) : this.catalog.loadFile(path);
  }

  /** The file that `target` means, unless it is a template's name. */
  pathOf(target: string): string | undefined {
    if (!/\/|\.\w+$/.test(target) || this.catalog.load(target)) return undefined;
    const path = [resolve(target), resolve(this.place.repo, target)].find((candidate) =>
      existsSync(candidate),
    );
    return path !== undefined && statSync(path).isFile() ? realpathSync(path) : path;
  }

  /** `inputs` undefined checks the template for any inputs. The settings' own problems are not included. */
  compile(
    root: Loaded,
    name: string,
    inputs: Record<string, string> | undefined,
    exampleObjective?: string,
  ): Compilation {
    const { executors, fallbacks } = this.settings;
    const compilation = compileTemplate({
      root,
      name,
      loader: this.catalog,
      roles: Object.keys(executors),
      skills: Object.keys(this.settings.skills ?? {}),
      fallbacks,
      inputs,
      exampleObjective,
    });
    if (!this.settingsProblems.some(isError)) return compilation;
    return {
      pins: compilation.pins,
      problems: compilation.problems.filter(({ code }) => code !== "unknown-role"),
    };
  }

  async check(
    target: string,
    values: Values,
    exampleObjective?: string,
  ): Promise<{ pinned?: PinnedPlan; name: string; diagnostics: Diagnostic[] }> {
    const inputs = inputsOf(values);
    const root = this.find(target);
    const { pinned, problems } = root
      ? this.compile(root, target, inputs, exampleObjective)
      : { pinned: undefined, problems: [this.#notFound(target)] };
    return {
      pinned,
      name: root?.template?.name ?? target,
      diagnostics: await locateAll([...this.settingsProblems, ...problems]),
    };
  }

  /** Like `check`, but errors are thrown. */
  async pin(
    target: string,
    values: Values,
    exampleObjective?: string,
  ): Promise<PinnedPlan & { name: string; diagnostics: Diagnostic[] }> {
    const { pinned, name, diagnostics } = await this.check(target, values, exampleObjective);
    if (!pinned) throw new InvalidFiles(diagnostics);
    return { ...pinned, name, diagnostics };
  }

  #notFound(target: string): Problem {
    const place = { source: sourceOf(PROJECT_FOLDER, ""), site: { path: [] } };
    if (!/\/|\.toml$/.test(target)) return { ...unknownTemplate(target, this.catalog), ...place };
    return {
      ...place,
      source: sourceOf(target, ""),
      code: "unknown-template",
      message: "there is no such file",
      hint: "check the path, or give a template's name",
    };
  }
}

export interface Compiled {
  plan: Plan;
  plan_hash: string;
  /** The canonical JSON that `plan_hash` is the SHA-256 of. */
  bytes: string;
  /** Warnings only: errors are thrown as `InvalidFiles`. */
  diagnostics: Diagnostic[];
}

/** The plan that `run` would pin for the same input. */
export async function compile(raw: CompileInput): Promise<Compiled> {
  const input = checkInput(compileInput, raw);
  const { plan, hash, bytes, diagnostics } = await new Project(placeOf(input)).pin(
    input.template,
    input,
    EXAMPLE_OBJECTIVE,
  );
  return { plan, plan_hash: hash, bytes, diagnostics };
}
