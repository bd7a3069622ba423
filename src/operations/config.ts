/** Reads settings for a person to see. Nothing here calls a provider. */

import * as z from "zod/mini";
import { isTable } from "../formats/is-table.js";
import { executorOf } from "../settings/executor.js";
import type { Provider, Settings } from "../settings/schema.js";
import { settingPath } from "./config-key.js";
import { withoutSecrets } from "./config-secrets.js";
import { Refusal } from "./errors.js";
import { checkInput, type Place, type PlaceInput, placeKeys, placeOf } from "./operation.js";
import { withDefaultProvider } from "./preflight.js";
import { hostEnvOf, userSettingsPath, validSettings } from "./settings.js";
import type { Json } from "./types.js";

export const placeFrom = (raw: PlaceInput): Place => placeOf(checkInput(z.strictObject(placeKeys), raw));

async function shown(place: Place): Promise<Settings> {
  return withoutSecrets(await validSettings(place), hostEnvOf(place));
}

/** With the provider `default` as a run would choose it, if there is one to choose. */
async function resolved(place: Place): Promise<Settings> {
  const settings = await shown(place);
  try {
    return withDefaultProvider(settings, Object.keys(settings.executors), place);
  } catch (error) {
    if (error instanceof Refusal) return settings;
    throw error;
  }
}

/** The user's settings file, whether or not it exists. */
export const configPath = (raw: PlaceInput = {}): string => userSettingsPath(placeFrom(raw));

export const configInput = z.strictObject({ ...placeKeys, key: z.optional(z.string()) });
export type ConfigInput = z.infer<typeof configInput>;

/** The merged settings, or the one at a dotted `key`: null if it is not set. */
export async function config(raw: ConfigInput = {}): Promise<Json> {
  const input = checkInput(configInput, raw);
  const settings = await shown(placeOf(input));
  return (input.key === undefined ? [] : settingPath(input.key)).reduce<unknown>(
    (outer, part) => (isTable(outer) && Object.hasOwn(outer, part) ? outer[part] : null),
    settings,
  ) as Json;
}

export type ListedProvider = Provider & {
  name: string;
  /** Whether the variable that `api_key_env` names has a value. */
  key_is_set?: boolean;
};

export async function providers(raw: PlaceInput = {}): Promise<ListedProvider[]> {
  const place = placeFrom(raw);
  const hostEnv = hostEnvOf(place);
  return Object.entries((await resolved(place)).providers).map(([name, provider]) => ({
    name,
    ...provider,
    key_is_set: provider.api_key_env === undefined ? undefined : Boolean(hostEnv[provider.api_key_env]),
  }));
}

export interface RoleModel {
  role: string;
  provider: string;
  /** Null if no agent was found for the provider `default`. */
  kind: string | null;
  /** Null if the provider chooses. */
  model: string | null;
}

export async function models(raw: PlaceInput = {}): Promise<RoleModel[]> {
  const settings = await resolved(placeFrom(raw));
  return Object.keys(settings.executors).map((role) => {
    const { provider, kind, model } = executorOf(settings, role);
    return { role, provider, kind: kind ?? null, model: model ?? null };
  });
}
