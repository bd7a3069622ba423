import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { Problem, Report } from "../compiler/diagnostic.js";
import { isError, locateAll } from "../compiler/diagnostic.js";
import { checkFallbacks } from "../compiler/roles.js";
import { readTable } from "../formats/table.js";
import { displayPath, readTextFile, withoutBom } from "../formats/text-file.js";
import { parseToml } from "../formats/toml/document.js";
import { suggest } from "../plan/nearest.js";
import { quote, Refusal } from "../plan/refusal.js";
import { mergeSettings } from "../settings/merge.js";
import {
  DEFAULT_SETTINGS,
  FOREIGN_KEYS,
  PROVIDER_KINDS,
  type Settings,
  type SettingsFile,
  settingsKeys,
} from "../settings/schema.js";
import { overreach } from "../settings/trust.js";
import { InvalidFiles } from "./errors.js";
import type { Place } from "./operation.js";

export const REPOSITORY_FILES = [".horde.toml", ".horde/horde.toml"];

export const userSettingsPath = (place: Place): string => join(place.configDir, "config.toml");

interface Layer {
  file: SettingsFile;
  problems: Problem[];
  report: Report;
}

function readLayer(path: string, repo: string): Layer {
  const { data = {}, problems, report } = parseToml(displayPath(path, repo), readTextFile(path));
  const file = readTable(settingsKeys, data, [], (site, finding) => {
    const key = String(site.path.at(-1));
    if (finding.code !== "unknown-key" || !FOREIGN_KEYS.includes(key)) return report(site, finding);
    report(site, {
      ...finding,
      message: `${key} belongs to a feature of the original Horde that horde leaves out`,
      hint: "remove it",
    });
  });
  return { file, problems, report };
}

function checkNames({ file, report }: Layer, settings: Settings): void {
  const providers = Object.keys(settings.providers);
  for (const [role, { provider }] of Object.entries(file.executors ?? {})) {
    if (provider === undefined || providers.includes(provider)) continue;
    const hint = suggest(
      provider,
      providers,
      `add [providers.${provider}] to your own settings, or use one of ${providers.join(", ")}`,
    );
    report(
      { path: ["executors", role, "provider"] },
      { code: "invalid-value", message: `no provider is named ${quote(provider)}`, hint },
    );
  }
  for (const name of Object.keys(file.providers ?? {})) {
    if (name === "default" || settings.providers[name]!.kind) continue;
    report(
      { path: ["providers", name], key: true },
      {
        code: "missing-key",
        message: `provider ${quote(name)} has no kind`,
        hint: `add a kind, one of ${PROVIDER_KINDS.join(", ")}`,
      },
    );
  }
  checkFallbacks(file.fallbacks ?? {}, settings.fallbacks, Object.keys(settings.executors), report);
}

/** The defaults, under the user's file, under the repository's. */
export function loadSettings(place: Place): { settings: Settings; problems: Problem[] } {
  const read = (paths: string[]): Layer[] =>
    paths.filter((path) => existsSync(path)).map((path) => readLayer(path, place.repo));
  const mergeAll = (under: Settings, layers: Layer[]): Settings =>
    layers.map(({ file }) => file).reduce(mergeSettings, under);
  const [own, repository] = [
    read([userSettingsPath(place)]),
    read(REPOSITORY_FILES.map((name) => join(place.repo, name))),
  ];
  const user = mergeAll(DEFAULT_SETTINGS, own);
  for (const { file, report } of repository) {
    for (const { path, what } of overreach(file, user)) {
      const hint = `if you want this, move it to ${userSettingsPath(place)}`;
      report(
        { path, key: true },
        { code: "misplaced-key", message: `a repository's settings may not ${what}`, hint },
      );
    }
  }
  const settings = mergeAll(user, repository);
  const layers = [...own, ...repository];
  // Names that a broken file defines are unknown, and would only bring more errors.
  if (layers.every(({ problems }) => problems.length === 0))
    for (const layer of layers) checkNames(layer, settings);
  return { settings, problems: layers.flatMap(({ problems }) => problems) };
}

/** The environment, over the keys in `credentials.env`. */
export function hostEnvOf(place: Place): NodeJS.ProcessEnv {
  const path = join(place.configDir, "credentials.env");
  if (!existsSync(path)) return place.env;
  if (statSync(path).mode & 0o077)
    throw new Refusal(`${path} can be read by other users`, `run: chmod 600 ${path}`);
  const { text, fault } = readTextFile(path);
  if (fault) throw new Refusal(`${path}: ${fault.message}`, String(fault.hint));
  return { ...parseEnv(withoutBom(text)), ...place.env };
}

export async function invalidSettings(problems: Problem[]): Promise<InvalidFiles> {
  // The faulty line may be a key that was pasted into the file.
  return new InvalidFiles((await locateAll(problems)).map((diagnostic) => ({ ...diagnostic, excerpt: "" })));
}

export async function validSettings(place: Place): Promise<Settings> {
  const { settings, problems } = loadSettings(place);
  if (problems.some(isError)) throw await invalidSettings(problems);
  return settings;
}
