/** What a repository's files offer: workflows of all three formats, harnesses and tokens. */

import { join } from "node:path";
import { type Diagnostic, isError, locateAll } from "../../compiler/diagnostic.js";
import { filesUnder } from "../../formats/agent-os/config.js";
import { type Harness, readHarnesses, readTokens, type Token } from "../../formats/agent-os/served.js";
import type { Place } from "../operation.js";
import { Project } from "../project.js";
import { hostEnvOf, REPOSITORY_FILES, userSettingsPath } from "../settings.js";
import { readWorkflows, type ServedWorkflows } from "./workflows.js";

export interface Offering extends ServedWorkflows {
  harnesses: Harness[];
  tokens: Token[];
  areSettingsSound: boolean;
  /** Those of settings, harnesses and tokens. */
  diagnostics: Diagnostic[];
}

/** The usual words would quote the token. */
const TOKEN_FAULT = {
  message: "this cannot be read as auth.admin_tokens, or names a variable that is not set",
  hint: 'write each entry as { token_env: NAME, templates: [...] }, or with token: "..."',
};

const rootsOf = ({ start, repo }: Place): string[] => [...new Set([start, repo])];

/** What the other operations call a workflow of this name. Any other name stays as it is. */
export const targetOf = ({ workflows }: Offering, name: string): string =>
  workflows.get(name)?.target ?? name;

/** The files that an offering is read from. */
export function sourcesOf(place: Place): string[] {
  return [
    ...rootsOf(place).flatMap((root) => [
      join(root, "config/server.yaml"),
      ...["workflows", "harnesses", "agents"].flatMap((name) => filesUnder(join(root, "config", name))),
    ]),
    ...filesUnder(join(place.repo, ".horde/templates")),
    ...REPOSITORY_FILES.map((name) => join(place.repo, name)),
    userSettingsPath(place),
    join(place.configDir, "credentials.env"),
  ];
}

/** A line of these files may hold a key. */
const withoutLine = (found: Diagnostic): Diagnostic => ({ ...found, excerpt: "" });

/** What is broken for a moment keeps the name and the rights that it had `before`. */
export async function readOffering(place: Place, before?: Offering): Promise<Offering> {
  const [project, roots, env] = [new Project(place), rootsOf(place), hostEnvOf(place)];
  const { workflows, webhookTokens, rivalries } = await readWorkflows(project, roots, env, before);
  const registry = await readHarnesses(roots, place.repo, [...workflows.keys()], before?.harnesses ?? []);
  const access = await readTokens(roots, place.repo, env);
  const diagnostics = [
    ...(await locateAll([...rivalries, ...registry.problems])),
    ...(await locateAll(project.settingsProblems)).map(withoutLine),
    ...(await locateAll(access.problems)).map((found) => ({
      ...withoutLine(found),
      ...TOKEN_FAULT,
      ...(found.code === "syntax" && { hint: found.hint }),
    })),
  ];
  return {
    areSettingsSound: !project.settingsProblems.some(isError),
    workflows,
    webhookTokens,
    harnesses: registry.harnesses,
    tokens: access.tokens,
    diagnostics,
  };
}
