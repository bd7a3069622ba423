/** Changes the user's settings file. It is checked before it is replaced, and replaced in one step. */

import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod/mini";
import { isError, locateAll } from "../compiler/diagnostic.js";
import { isTable } from "../formats/is-table.js";
import { readTextFile, withoutBom } from "../formats/text-file.js";
import { parseToml } from "../formats/toml/document.js";
import { Masker } from "../process/masking.js";
import { placeFrom } from "./config.js";
import { defaultConfig } from "./config-defaults.js";
import { keyText, withValue } from "./config-edit.js";
import { settingPath } from "./config-key.js";
import { quote, Refusal } from "./errors.js";
import { checkInput, type Place, type PlaceInput, placeKeys, placeOf } from "./operation.js";
import { refuseIfTooDeep } from "./parse-args.js";
import { invalidSettings, loadSettings, userSettingsPath } from "./settings.js";

export interface ConfigChange {
  file: string;
  /** False if the file was left as it was. */
  written: boolean;
}

/** Writes the defaults as the user's file, unless there is one. */
export function initConfig(raw: PlaceInput = {}): ConfigChange {
  const place = placeFrom(raw);
  const file = userSettingsPath(place);
  mkdirSync(place.configDir, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(file, defaultConfig(place), { flag: "wx", mode: 0o600 });
    return { file, written: true };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return { file, written: false };
    throw error;
  }
}

async function readOwn(file: string): Promise<{ text: string; data: Record<string, unknown> }> {
  if (!existsSync(file)) return { text: "", data: {} };
  const { data, problems } = parseToml(file, readTextFile(file));
  if (!data) throw await invalidSettings(problems);
  refuseIfTooDeep(data, `a value in ${file}`);
  return { text: readFileSync(file, "utf8"), data };
}

async function change(place: Place, values: [path: string[], value: unknown][]): Promise<ConfigChange> {
  const file = userSettingsPath(place);
  const { text: before } = await readOwn(file);
  let text = withoutBom(before);
  const bom = before.slice(0, before.length - text.length);
  for (const [path, value] of values) {
    refuseIfTooDeep(
      path.reduce((inner) => [inner], value),
      "the setting",
    );
    const edited = await withValue(text, path, value);
    if (edited === undefined)
      throw new Refusal(
        `${keyText(path)} cannot be set without losing a comment or a table's layout`,
        `set a table's keys one by one, or edit ${file}`,
      );
    text = edited;
  }
  if (bom + text === before) return { file, written: false };

  // A file that is a link into someone's dotfiles stays one.
  const target = existsSync(file) ? realpathSync(file) : file;
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(dirname(target), ".horde-"));
  try {
    // The draft's folder stands in for the repository too, so only the user's file is judged.
    const draft = { ...place, configDir: folder, repo: folder };
    const errorsOf = (where: Place) => locateAll(loadSettings(where).problems.filter(isError));
    const mode = existsSync(target) ? statSync(target).mode : 0o600;
    writeFileSync(userSettingsPath(draft), bom + text, { mode });
    // Older errors do not count, so that they can be put right one at a time.
    const known = (await errorsOf({ ...place, repo: folder })).map(({ message }) => message);
    const error = (await errorsOf(draft)).find(({ message }) => !known.includes(message));
    if (error) {
      // A key is easily given in place of its variable's name.
      const masker = new Masker(
        values.flatMap(([path, value]) => (/_env$|^webhook$/.test(path.at(-1)!) ? String(value) : [])),
      );
      throw new Refusal(`nothing was changed: ${masker.text(error.message)}`, masker.text(error.hint));
    }
    renameSync(userSettingsPath(draft), target);
    return { file, written: true };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function asToml(text: string): unknown {
  try {
    const { value, ...others } = parse(`value = ${text}\n`);
    // What follows a # in `a#b` or `4 # x` is no comment of ours to drop.
    const isWhole =
      Object.keys(others).length === 0 &&
      (typeof value === "object" || typeof value === "string" || !text.includes("#"));
    return isWhole && !(value instanceof Date) ? value : text;
  } catch {
    return text;
  }
}

const setConfigInput = z.strictObject({ ...placeKeys, key: z.string(), value: z.string() });
export type SetConfigInput = z.infer<typeof setConfigInput>;

/** `value` is read as TOML, and else taken as text. */
export async function setConfig(raw: SetConfigInput): Promise<ConfigChange> {
  const input = checkInput(setConfigInput, raw);
  const place = placeOf(input);
  const [path, value] = [settingPath(input.key), asToml(input.value)];
  try {
    return await change(place, [[path, value]]);
  } catch (error) {
    if (!(error instanceof Refusal) || typeof value !== "number") throw error;
    // A model or a branch may be named 4.5.
    return change(place, [[path, input.value]]).catch(() => Promise.reject(error));
  }
}

const addProviderInput = z.strictObject({
  ...placeKeys,
  name: z.string().check(z.minLength(1)),
  /** The keys of its `[providers.NAME]` table. */
  provider: z.record(z.string(), z.unknown()),
});
export type AddProviderInput = z.infer<typeof addProviderInput>;

export async function addProvider(raw: AddProviderInput): Promise<ConfigChange> {
  const { name, provider, ...input } = checkInput(addProviderInput, raw);
  const place = placeOf(input);
  const { providers } = (await readOwn(userSettingsPath(place))).data;
  if (
    isTable(providers) &&
    Object.hasOwn(providers, name) &&
    Object.keys(providers[name] as object).length > 0
  )
    throw new Refusal(
      `there is already a provider ${quote(name)}`,
      `change it with \`horde config set ${keyText(["providers", name])}.KEY VALUE\``,
    );
  if (provider.kind === undefined)
    throw new Refusal(
      `the provider ${quote(name)} needs a kind`,
      "give --kind; `horde config` lists the kinds",
    );
  const given = Object.entries(provider).filter(([, value]) => value !== undefined);
  return change(
    place,
    given.map(([key, value]) => [["providers", name, key], value]),
  );
}
