import * as z from "zod/mini";
import { isError } from "../compiler/diagnostic.js";
import { Catalog } from "../formats/catalog.js";
import { checkInput, type PlaceInput, placeKeys, placeOf } from "./operation.js";

export interface TemplateInfo {
  name: string;
  version: string | null;
  /** `builtin`, or the file. */
  source: string;
  /** It replaces the built-in of the same name. */
  overrides: boolean;
  description: string | null;
  inputs: string[];
  /** Its file has errors, which `validate` reports. */
  broken: boolean;
}

/** The templates that a name can select: the project's, then the built-ins that they do not replace. */
export async function templates(raw: PlaceInput = {}): Promise<TemplateInfo[]> {
  const catalog = new Catalog(placeOf(checkInput(z.strictObject(placeKeys), raw)).repo);
  return catalog.entries().map((entry) => {
    const { template, problems } = catalog.read(entry);
    return {
      name: entry.name,
      version: template?.version || null,
      source: entry.builtin ? "builtin" : entry.file,
      overrides: !entry.builtin && catalog.builtins.has(entry.name),
      description: template?.description ?? null,
      inputs: [...(template?.inputs.keys() ?? [])],
      broken: problems.some(isError),
    };
  });
}
