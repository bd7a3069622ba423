import * as z from "zod/mini";
import { Catalog } from "../formats/catalog.js";
import { quote, Refusal } from "./errors.js";
import { addTemplate } from "./new-template.js";
import { checkInput, placeKeys, placeOf } from "./operation.js";
import { starterTemplate } from "./starter.js";
import { toolchainOf } from "./toolchain.js";

export const initInput = z.strictObject({
  ...placeKeys,
  /** The default is `starter`. */
  name: z.optional(z.string().check(z.regex(/^\w[\w-]{0,99}$/, "a name of letters, digits, _ and -"))),
});
export type InitInput = z.infer<typeof initInput>;

export interface Initialised {
  name: string;
  /** Relative to the repository. */
  file: string;
  /** The package manager that was found, or `generic`. */
  toolchain: string;
}

/** Writes a first template that fits the repository. */
export async function init(raw: InitInput = {}): Promise<Initialised> {
  const { name = "starter", ...input } = checkInput(initInput, raw);
  const { repo } = placeOf(input);
  if (new Catalog(repo).builtins.has(name))
    throw new Refusal(
      `${quote(name)} is the name of a built-in`,
      `choose another name, or override it with \`horde templates eject ${name}\``,
    );
  const toolchain = toolchainOf(repo);
  const ifTaken = "edit that file, or write another with `horde init NAME`";
  const file = addTemplate(repo, name, starterTemplate(name, toolchain), ifTaken);
  return { name, file, toolchain: toolchain.name };
}
