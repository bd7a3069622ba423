/** What a repository's files offer: workflows of all three formats, harnesses and tokens. */
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { type Diagnostic, isError, locateAll, type Problem } from "../../compiler/diagnostic.js";
import { OBJECTIVE, type Triggers } from "../../compiler/template.js";
import { filesIn } from "../../formats/agent-os/config.js";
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

const rootsOf = ({ start, repo }: Place): string[] => [...new Set([start, repo])];

/** Changes whenever one of the files does. */
export function stampOf(place: Place): string {
  const within = (folder: string): string[] =>
    existsSync(`${folder}/`)
      ? readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name))
      : [];
  return [
    ...rootsOf(place).flatMap((root) => [
      join(root, "config/server.yaml"),
      ...["workflows", "harnesses", "agents"].flatMap((name) => within(join(root, "config", name))),
    ]),
    ...within(join(place.repo, ".horde/templates")),
    ...REPOSITORY_FILES.map((name) => join(place.repo, name)),
    userSettingsPath(place),
    join(place.configDir, "credentials.env"),
  ]
    .map((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return `${path} ${stats?.ctimeMs} ${stats?.size}`;
    })
    .join("\n");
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
    name: String(data.name ?? basename(path).replace(/\.\w+$/, "")),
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

export async function readOffering(place: Place): Promise<Offering> {
  const [project, roots, env] = [new Project(place), rootsOf(place), hostEnvOf(place)];
  const files = await filesIn(roots, "workflows");
  const drafts = new Map<string, Draft>();
  for (const draft of [
    ...templateDrafts(project),
    ...(await Promise.all(files.map(({ path, data }) => yamlDraft(project, path, data)))),
  ]) {
    const rival = drafts.get(draft.name);
    if (rival && rival.source !== "builtin" && draft.format !== "toml")
      draft.problems.push(
        about(draft, {
          code: "duplicate-template",
          message: `${quote(draft.name)} is also the name of ${rival.source}`,
          hint: "change the name in one of them",
        }),
      );
    drafts.set(draft.name, draft);
  }
  const [workflows, webhookTokens]: [Offering["workflows"], Offering["webhookTokens"]] = [
    new Map(),
    new Map(),
  ];
  for (const draft of drafts.values()) {
    const { problems, ...workflow } = draft;
    const variable = workflow.triggers.webhook?.token_env;
    if (variable && env[variable]) webhookTokens.set(workflow.name, env[variable]);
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
  const registry = await readHarnesses(roots, place.repo, [...workflows.keys()]);
  const access = await readTokens(roots, place.repo, env);
  const diagnostics = [
    ...(await locateAll([...project.settingsProblems, ...registry.problems])),
    // The line may hold a token.
    ...(await locateAll(access.problems)).map((found) => ({ ...found, excerpt: "" })),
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
