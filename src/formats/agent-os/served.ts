/** The files of an agent-os project that only the server reads: the harness registry and the tokens. */

import { existsSync } from "node:fs";
import { join, parse } from "node:path";
import * as z from "zod/mini";
import type { Problem } from "../../compiler/diagnostic.js";
import { quote } from "../../plan/refusal.js";
import { isTable } from "../is-table.js";
import { displayPath, readTextFile } from "../text-file.js";
import { parseYaml } from "../yaml/document.js";
import { flag, jsonMapping, list, name, readMapping, text } from "../yaml/values.js";
import { pathsIn } from "./config.js";

const sourceKeys = { kind: name, auto_run: flag, filter: jsonMapping };
const defaultKeys = { title: text, body: text, priority: z.int(), metadata: jsonMapping };
const harnessKeys = {
  id: name,
  title: text,
  description: text,
  workflow: name,
  enabled: flag,
  source: jsonMapping,
  defaults: jsonMapping,
};
const tokenKeys = { name: text, token: name, token_env: name, templates: z.array(name) };

export interface Harness {
  id: string;
  title: string;
  description: string;
  workflow: string;
  enabled: boolean;
  file: string;
  /** Its file has no error. */
  ok: boolean;
  /** Without a kind, no item is routed to it. */
  source: { kind: string | null; auto_run: boolean; filter: z.infer<typeof jsonMapping> };
  defaults: Partial<z.infer<z.ZodMiniObject<typeof defaultKeys>>>;
}

/** In the order of their files' names. A broken one stays, as it was `before` or as far as it can be read, so that its items wait for it. */
export async function readHarnesses(
  roots: string[],
  repo: string,
  workflows: string[],
  before: Harness[],
): Promise<{ harnesses: Harness[]; problems: Problem[] }> {
  const [harnesses, all]: [Harness[], Problem[]] = [[], []];
  for (const path of pathsIn(roots, "harnesses")) {
    const file = displayPath(path, repo);
    const { data, problems, report } = await parseYaml(file, readTextFile(path));
    const top = (data && readMapping(harnessKeys, data, [], report, ["workflow"])) ?? {};
    const { id = parse(path).name, title = id, description = "", workflow, enabled = true } = top;
    const {
      kind = null,
      auto_run = false,
      filter = {},
    } = readMapping(sourceKeys, top.source ?? {}, ["source"], report, top.source && ["kind"])!;
    const defaults = readMapping(defaultKeys, top.defaults ?? {}, ["defaults"], report)!;
    const read = {
      id,
      title,
      description,
      workflow: workflow ?? "",
      enabled,
      file,
      source: { kind, auto_run, filter },
      defaults,
    };
    const ok = problems.length === 0;
    const harness = { ...((!ok && before.find((known) => known.file === file)) || read), ok };
    if (!harnesses.some((other) => other.id === harness.id)) harnesses.push(harness);
    else
      report(
        { path: ["id"] },
        { code: "invalid-value", message: `another harness has the id ${quote(id)}`, hint: "rename one" },
      );
    if (workflow !== undefined && !workflows.includes(workflow))
      report(
        { path: ["workflow"] },
        {
          code: "unknown-template",
          message: `no workflow is named ${quote(workflow)}`,
          hint: "add it to config/workflows, or correct the name",
        },
      );
    all.push(...problems);
  }
  return { harnesses, problems: all };
}

/** Without `templates` it is an admin's. */
export interface Token {
  token: string;
  templates?: string[];
}

/** `auth.admin_tokens` of config/server.yaml, whose other keys are not ours. An entry with an error opens nothing. */
export async function readTokens(
  roots: string[],
  repo: string,
  env: NodeJS.ProcessEnv,
): Promise<{ tokens: Token[]; problems: Problem[] }> {
  const path = roots.map((root) => join(root, "config/server.yaml")).find((file) => existsSync(file));
  if (path === undefined) return { tokens: [], problems: [] };
  const { data, problems, report } = await parseYaml(displayPath(path, repo), readTextFile(path));
  const auth = isTable(data?.auth) ? data.auth : {};
  const entries =
    readMapping({ admin_tokens: list }, { admin_tokens: auth.admin_tokens ?? null }, ["auth"], report)!
      .admin_tokens ?? [];
  const tokens = entries.flatMap((raw, index): Token[] => {
    const [at, before] = [["auth", "admin_tokens", index], problems.length];
    const entry = readMapping(tokenKeys, typeof raw === "string" ? { token: raw } : raw, at, report) ?? {};
    const token = entry.token_env === undefined ? entry.token : env[entry.token_env];
    if (problems.length === before && (!token || token.includes("${")))
      report(
        { path: at },
        {
          code: "invalid-value",
          message: "this entry has no token",
          hint: "give it token, or a token_env that names a variable which is set",
        },
      );
    // An empty `templates:` must not make an admin.
    const templates = entry.templates ?? (isTable(raw) && "templates" in raw ? [] : undefined);
    return problems.length === before ? [{ token: token!, templates }] : [];
  });
  return { tokens, problems };
}
