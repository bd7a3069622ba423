/** What each step waits for, and the checks on the names that steps use. */
import { posix } from "node:path";
import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import { suggest } from "../../plan/nearest.js";
import { quote, someOf } from "../../plan/refusal.js";
import { isRouted, type Pipeline, pathOf, type StepSpec } from "./pipeline.js";

export const isGlob = (path: string): boolean => /[*?]/.test(path);

export class Dependencies {
  readonly byId = new Map<string, StepSpec>();
  readonly #producers = new Map<string, StepSpec[]>();
  readonly #sessions = new Map<StepSpec, StepSpec>();
  /** By the step that began the conversation. */
  readonly #skippable = new Map<StepSpec, StepSpec[]>();

  /** The steps' paths have their inputs filled in. */
  constructor(
    private readonly pipeline: Pipeline,
    private readonly report: Report,
  ) {
    for (const step of pipeline.steps) {
      if (this.byId.has(step.id))
        report(
          { path: pathOf(step, "id") },
          {
            code: "duplicate-step",
            message: `two steps are named ${quote(step.id)}`,
            hint: "rename one of them",
          },
        );
      else this.byId.set(step.id, step);
      if (step.output === undefined) continue;
      const producers = this.producersOf(step.output);
      if (pipeline.version === 2 && producers.length > 0)
        report(
          { path: pathOf(step, "output") },
          {
            code: "invalid-value",
            message: `${quote(producers[0]!.id)} writes ${quote(step.output)} too`,
            hint: "give each step a file of its own",
          },
        );
      this.#producers.set(posix.normalize(step.output), [...producers, step]);
    }
    if (pipeline.version === 1) return;
    for (const id of new Set(pipeline.steps.flatMap(({ resume }) => resume ?? []))) {
      const step = this.byId.get(id);
      if (step?.when === undefined) continue;
      const session = this.sessionOf(step);
      if (session !== step) this.#skippable.set(session, [...this.skippableIn(session), step]);
    }
  }

  producersOf(file: string): StepSpec[] {
    return isGlob(file) ? [] : (this.#producers.get(posix.normalize(file)) ?? []);
  }

  find(id: string, path: KeyPath, alsoKnown: string[] = []): StepSpec | undefined {
    if (!this.byId.has(id)) {
      const hint = (): string =>
        suggest(id, [...this.byId.keys(), ...alsoKnown], `the steps are ${someOf([...this.byId.keys()])}`);
      this.report({ path }, { code: "unknown-step", message: `there is no step ${quote(id)}`, hint });
    }
    return this.byId.get(id);
  }

  /** The steps behind its `after`, `resume` and `inject`. Reports the names that are wrong. */
  of(step: StepSpec): StepSpec[] {
    const named = [
      ...step.after.map((id, index) => this.find(id, pathOf(step, "after", index))),
      step.resume === undefined ? undefined : this.find(step.resume, pathOf(step, "resume")),
    ];
    const counts = (producer: StepSpec): boolean =>
      this.pipeline.version === 2 ? producer !== step : producer.index < step.index;
    const producers = step.inject.flatMap((file) => this.producersOf(file)).filter(counts);
    const glob = step.inject.findIndex(isGlob);
    if (glob >= 0 && step.after.length === 0)
      this.report(
        { path: pathOf(step, "inject", glob) },
        {
          severity: "warning",
          code: "bad-reference",
          message: "a glob waits for no step, so its files may not be there yet",
          hint: "name the steps that write them in after",
        },
      );
    return [...new Set([...named, ...producers])].filter(
      (other): other is StepSpec => other !== undefined && !isRouted(other),
    );
  }

  /** The step that began the conversation which this one adds to. */
  sessionOf(step: StepSpec): StepSpec {
    const chain = new Set([step]);
    for (const each of chain)
      if (each.resume !== undefined && !each.fork && !this.#sessions.has(each))
        chain.add(this.byId.get(each.resume) ?? each);
    const last = [...chain].at(-1)!;
    const first = this.#sessions.get(last) ?? last;
    for (const each of chain) this.#sessions.set(each, first);
    return first;
  }

  /** In version 2, the resumed steps that would add to this conversation, but may be skipped. */
  skippableIn(session: StepSpec): StepSpec[] {
    return this.#skippable.get(session) ?? [];
  }
}

export const circleOf = (names: string[]): string => [...names.slice(0, 200), names[0]].join(" -> ");
