import type { Json } from "./plan.js";
import { Refusal } from "./refusal.js";

/** Instructions for one rendering. A loop that needs more would hold up every other step. */
const FUEL = 20_000_000;

/** Throws a Refusal. Only `source` is a template: what `names` holds is never evaluated. */
export type Render = (source: string, names: Json) => string;

export interface Templates {
  render: Render;
  /** Throws a Refusal if the source does not parse. */
  check(source: string): void;
}

/** Loads MiniJinja. `variableOf` answers `env_var`. */
export async function loadTemplates(variableOf: (name: string) => string | undefined): Promise<Templates> {
  const { Environment } = await import("minijinja-js");
  const withEnvironment = <T>(work: (environment: InstanceType<typeof Environment>) => T): T => {
    const environment = new Environment();
    try {
      environment.undefinedBehavior = "chainable";
      environment.debug = false;
      environment.fuel = FUEL;
      // A callback that throws would break the WebAssembly module.
      environment.addGlobal(
        "env_var",
        (name: unknown, otherwise: unknown) =>
          variableOf(String(name)) ?? (typeof otherwise === "string" ? otherwise : ""),
      );
      return work(environment);
    } catch (error) {
      const cause = (error as Error).message
        .split("\n")[0]!
        .replace(/\(in <string>:(\d+)\)$/, "(in its line $1)");
      throw new Refusal(`a template failed: ${cause}`, "correct the template, or what it is given", "failed");
    } finally {
      environment.free();
    }
  };
  return {
    render: (source, names) => withEnvironment((environment) => environment.renderStr(source, names)),
    check: (source) => withEnvironment((environment) => environment.addTemplate("<string>", source)),
  };
}
