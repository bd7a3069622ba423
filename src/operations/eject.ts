import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import { BUILTIN_PREFIX } from "../compiler/template.js";
import { Catalog } from "../formats/catalog.js";
import { quote, Refusal, suggest } from "./errors.js";
import { addTemplate } from "./new-template.js";
import { checkInput, placeKeys, placeOf } from "./operation.js";

export const ejectInput = z.strictObject({ ...placeKeys, name: z.string().check(z.minLength(1)) });
export type EjectInput = z.infer<typeof ejectInput>;

export interface Ejected {
  name: string;
  /** Relative to the repository. */
  file: string;
}

/** Copies a built-in into the project, where it overrides the built-in. No pin changes until it is edited. */
export async function eject(raw: EjectInput): Promise<Ejected> {
  const input = checkInput(ejectInput, raw);
  const { repo } = placeOf(input);
  const name = input.name.startsWith(BUILTIN_PREFIX) ? input.name.slice(BUILTIN_PREFIX.length) : input.name;
  const { builtins } = new Catalog(repo);
  const builtin = builtins.get(name);
  if (!builtin) {
    const names = [...builtins.keys()];
    throw new Refusal(
      `no built-in is named ${quote(name)}`,
      suggest(name, names, `use one of ${names.join(", ")}`),
    );
  }
  const ifTaken = "edit that file, or remove it to start again from the built-in";
  return { name, file: addTemplate(repo, name, readFileSync(builtin.path), ifTaken) };
}
