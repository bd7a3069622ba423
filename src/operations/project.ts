import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type Compilation, compileTemplate, type PinnedPlan } from "../compiler/compile.js";
import { type Diagnostic, isError, locateAll, type Problem } from "../compiler/diagnostic.js";
import { unknownTemplate } from "../compiler/inclusions.js";
import type { Loaded } from "../compiler/template.js";
import { Catalog, PROJECT_FOLDER } from "../formats/catalog.js";
import { sourceOf } from "../formats/text-file.js";
import { Refusal } from "../plan/refusal.js";
import type { Settings } from "../settings/schema.js";
import type { Submission } from "../store/task-row.js";
import { InvalidFiles } from "./errors.js";
import type { Place } from "./operation.js";
import { loadSettings } from "./settings.js";
import type { Values } from "./values.js";
import { inputsOf } from "./values.js";

export interface Checked {
  pinned?: PinnedPlan;
  name: string;
  diagnostics: Diagnostic[];
  /** What it takes to compile the same again. */
  given: Pick<Submission, "inputs" | "args" | "format">;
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
    const path = [resolve(target), resolve(this.place.start, target), resolve(this.place.repo, target)].find(
      (candidate) => existsSync(candidate),
    );
    return path !== undefined && statSync(path).isFile() ? realpathSync(path) : path;
  }

  /** The YAML file that `target` means, if it means one. */
  workflowAt(target: string): string | undefined {
    return /\.ya?ml$/i.test(target) ? this.pathOf(target) : undefined;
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

  async check(target: string, values: Values, exampleObjective?: string): Promise<Checked> {
    const {
      pinned,
      problems,
      name = target,
      given,
    } = await this.#compileAny(target, values, exampleObjective);
    const isSound = !this.settingsProblems.some(isError);
    return {
      pinned: isSound ? pinned : undefined,
      name,
      given,
      diagnostics: await locateAll([...this.settingsProblems, ...problems]),
    };
  }

  async #compileAny(
    target: string,
    values: Values,
    exampleObjective?: string,
  ): Promise<Compilation & { name?: string; given: Checked["given"] }> {
    const inputs = inputsOf(values);
    const path = this.workflowAt(target);
    if (path !== undefined) {
      const { compileWorkflowFile, resolvedValues } = await import("./workflow-files.js");
      const given = await resolvedValues(values, inputs, this.place);
      const { format, ...compiled } = await compileWorkflowFile(this, path, given);
      return { ...compiled, given: { ...given, format } };
    }
    const root = this.find(target);
    if (!root) return { problems: [this.#notFound(target)], given: { inputs } };
    if ((values.varFile ?? values.args ?? values.argsFile) !== undefined)
      throw new Refusal(
        "--var-file, --args and --args-file are for YAML files",
        "pass a template's inputs as --input NAME=VALUE",
      );
    return {
      ...this.compile(root, target, inputs, exampleObjective),
      name: root.template?.name,
      given: { inputs },
    };
  }

  /** Like `check`, but errors are thrown. */
  async pin(
    target: string,
    values: Values,
    exampleObjective?: string,
  ): Promise<PinnedPlan & Omit<Checked, "pinned">> {
    const { pinned, ...checked } = await this.check(target, values, exampleObjective);
    if (!pinned) throw new InvalidFiles(checked.diagnostics);
    return { ...pinned, ...checked };
  }

  #notFound(target: string): Problem {
    const place = { source: sourceOf(PROJECT_FOLDER, ""), site: { path: [] } };
    if (!/\/|\.(toml|ya?ml)$/.test(target)) return { ...unknownTemplate(target, this.catalog), ...place };
    return {
      ...place,
      source: sourceOf(target, ""),
      code: "unknown-template",
      message: "there is no such file",
      hint: "check the path, or give a template's name",
    };
  }
}
