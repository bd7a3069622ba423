import type { Environment } from "minijinja-js";
import { LongValues } from "./long-values.js";
import type { Json } from "./plan.js";
import { failure } from "./refusal.js";

/** Instructions for one rendering. A loop that needs more would hold up every other step. */
const FUEL = 20_000_000;

/** Throws a Refusal. Only `source` is a template: what `names` holds is never evaluated. */
export type Render = (source: string, names: Json) => string;

export interface Templates {
  render: Render;
  /** Throws a Refusal if the source does not parse. */
  check(source: string): void;
}

interface Engine {
  environment: Environment;
  longValues: LongValues;
}

let engine: Engine | undefined;

/** Loads MiniJinja. `variableOf` answers `env_var`. */
export async function loadTemplates(variableOf: (name: string) => string | undefined): Promise<Templates> {
  const minijinja = await import("minijinja-js");
  const newEngine = (): Engine => {
    const environment = new minijinja.Environment();
    environment.undefinedBehavior = "chainable";
    environment.debug = false;
    environment.fuel = FUEL;
    return { environment, longValues: new LongValues(environment) };
  };
  const withEngine = <T>(work: (engine: Engine) => T): T => {
    engine ??= newEngine();
    try {
      // A callback that throws would break the WebAssembly module.
      engine.environment.addGlobal(
        "env_var",
        (name: unknown, otherwise: unknown) =>
          variableOf(String(name)) ?? (typeof otherwise === "string" ? otherwise : ""),
      );
      return work(engine);
    } catch (error) {
      // A fault inside WebAssembly leaves it unusable.
      engine = undefined;
      const cause = (error as Error).message
        .split("\n")[0]!
        .replace(/\(in <string>:(\d+)\)$/, "(in its line $1)");
      throw failure(`a template failed: ${cause}`, "correct the template, or what it is given");
    }
  };
  return {
    render: (source, names) =>
      withEngine(({ environment, longValues }) =>
        environment.renderStr(...longValues.shared(source, names as Record<string, Json>)),
      ),
    check: (source) =>
      withEngine(({ environment }) => {
        environment.addTemplate("<string>", source);
        environment.removeTemplate("<string>");
      }),
  };
}
