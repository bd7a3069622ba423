/** What a repository's files offer: workflows of all three formats, harnesses and tokens. */
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type Diagnostic, isError, locateAll, type Problem } from "../../compiler/diagnostic.js";
import { OBJECTIVE, type Triggers } from "../../compiler/template.js";
import { filesIn, filesUnder, nameOf } from "../../formats/agent-os/config.js";
import { topKeys } from "../../formats/agent-os/schema.js";
import { type Harness, readHarnesses, readTokens, type Token } from "../../formats/agent-os/served.js";
import { isTable } from "../../formats/table.js";
import { displayPath, sourceOf } from "../../formats/text-file.js";
import { quote } from "../../plan/refusal.js";
import { Project } from "../compile.js";
import type { Place } from "../operation.js";
import { hostEnvOf, REPOSITORY_FILES, userSettingsPath } from "../settings.js";
import { compileWorkflowFile } from "../workflow-files.js";

export interface Workflow {
  name: string;
  format: "toml" | "hydra" | "agent-os";
  /** Its file, or `builtin`. */
  source: string;
  description: string | null;
  /** An agent-os file declares none, and takes any JSON. */
  inputs: string[];
  templates: string[];
  triggers: Triggers;
  ok: boolean;
  diagnostics: Diagnostic[];
}

export interface Offering {
  /** By name. `target` is what `run` would be given. */
  workflows: Map<string, Workflow & { target: string }>;
  harnesses: Harness[];
  tokens: Token[];
  /** By workflow. */
  webhookTokens: Map<string, string>;
  areSettingsSound: boolean;
  /** Those of settings, harnesses and tokens. */
  diagnostics: Diagnostic[];
}

type Draft = Omit<Workflow, "ok" | "diagnostics"> & { target: string; problems: Problem[] };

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

function templateDrafts(project: Project): Draft[] {
  return project.catalog.entries().map((entry) => {
    const loaded = project.catalog.read(entry);
    const { description = null, inputs, triggers = {} } = loaded.template ?? {};
    return {
      name: entry.name,
      target: entry.name,
      format: "toml",
      source: entry.builtin ? "builtin" : entry.file,
      description,
      inputs: [...new Set([OBJECTIVE, ...(inputs?.keys() ?? [])])],
      templates: [],
      triggers,
      problems: project.compile(loaded, entry.name, undefined).problems,
    };
  });
}

async function yamlDraft(project: Project, path: string, data: Record<string, unknown> = {}): Promise<Draft> {
  const target = existsSync(path) ? realpathSync(path) : path;
  const { problems, format = "agent-os" } = await compileWorkflowFile(project, target, { inputs: {} });
  return {
    name: nameOf(path, data),
    target,
    format: format as Draft["format"],
    source: displayPath(target, project.place.repo),
    description: typeof data.description === "string" ? data.description : null,
    inputs: format === "hydra" && isTable(data.inputs) ? Object.keys(data.inputs) : [],
    templates: (format === "agent-os" && topKeys.templates.safeParse(data.templates).data) || [],
    triggers: topKeys.triggers.safeParse(data.triggers).data ?? {},
    // A run brings those.
    problems: problems.filter(({ code }) => code !== "missing-input"),
  };
}

const about = ({ source }: Draft, finding: Omit<Problem, "source" | "site">): Problem => ({
  ...finding,
  source: sourceOf(source, ""),
  site: { path: [] },
});

/** A line of these files may hold a key. */
const withoutLine = (found: Diagnostic): Diagnostic => ({ ...found, excerpt: "" });

/** With `before`, a file that is broken or copied for a moment keeps its name, its scope and its webhook's token. */
export async function readOffering(place: Place, before?: Offering): Promise<Offering> {
  const [project, roots, env] = [new Project(place), rootsOf(place), hostEnvOf(place)];
  const files = await filesIn(roots, "workflows");
  const drafts = new Map<string, Draft>();
  const known = new Map(
    [...(before?.workflows.values() ?? [])].map((workflow) => [workflow.source, workflow]),
  );
  const rivalries: Problem[] = [];
  for (const draft of [
    ...templateDrafts(project),
    ...(await Promise.all(files.map(({ path, data }) => yamlDraft(project, path, data)))),
  ]) {
    const earlier = draft.format !== "toml" && draft.problems.some(isError) && known.get(draft.source);
    if (earlier) Object.assign(draft, { name: earlier.name, templates: earlier.templates });
    const rival = drafts.get(draft.name);
    const isNamed = ({ source }: Draft): boolean => known.get(source)?.name === draft.name;
    const [kept, other] =
      rival && rival.source !== "builtin" && (isNamed(rival) || !isNamed(draft))
        ? [rival, draft]
        : [draft, rival];
    drafts.set(draft.name, kept);
    const message = `it is not served, since ${kept.source} also has the name ${quote(draft.name)}`;
    if (other && other.source !== "builtin")
      rivalries.push(
        about(other, { code: "duplicate-template", message, hint: "change the name in one of them" }),
      );
  }
  const [workflows, webhookTokens]: [Offering["workflows"], Offering["webhookTokens"]] = [
    new Map(),
    new Map(),
  ];
  for (const draft of drafts.values()) {
    const { problems, ...workflow } = draft;
    const variable = workflow.triggers.webhook?.token_env;
    const token = variable
      ? env[variable]
      : problems.some(isError) && before?.webhookTokens.get(workflow.name);
    if (token) webhookTokens.set(workflow.name, token);
    else if (variable)
      problems.push(
        about(draft, {
          severity: "warning",
          code: "invalid-value",
          message: `${variable} is not set, so the webhook takes only the server's tokens`,
          hint: "set it in the server's environment, or in credentials.env",
        }),
      );
    workflows.set(workflow.name, {
      ...workflow,
      ok: !problems.some(isError),
      diagnostics: await locateAll(problems),
    });
  }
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
