/** The workflows of all three formats that a repository serves, each under one name. */

import { existsSync, realpathSync } from "node:fs";
import { type Diagnostic, isError, locateAll, type Problem } from "../../compiler/diagnostic.js";
import { OBJECTIVE, type Triggers } from "../../compiler/template.js";
import { filesIn, nameOf } from "../../formats/agent-os/config.js";
import { topKeys } from "../../formats/agent-os/schema.js";
import { isTable } from "../../formats/is-table.js";
import { displayPath, sourceOf } from "../../formats/text-file.js";
import { quote } from "../../plan/refusal.js";
import type { Project } from "../project.js";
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

/** `target` is what `run` would be given. */
export type ServedWorkflow = Workflow & { target: string };

export interface ServedWorkflows {
  /** By name. */
  workflows: Map<string, ServedWorkflow>;
  /** By workflow. */
  webhookTokens: Map<string, string>;
}

type Draft = Omit<ServedWorkflow, "ok" | "diagnostics"> & { problems: Problem[] };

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

/** A built-in gives way to any file. Of two files with one name, the one that had it before keeps it. */
function byName(drafts: Draft[], before: Workflow[]): { chosen: Draft[]; rivalries: Problem[] } {
  const known = new Map(before.map((workflow) => [workflow.source, workflow]));
  const chosen = new Map<string, Draft>();
  const rivalries: Problem[] = [];
  for (const draft of drafts) {
    const earlier = draft.format !== "toml" && draft.problems.some(isError) && known.get(draft.source);
    if (earlier) Object.assign(draft, { name: earlier.name, templates: earlier.templates });
    const rival = chosen.get(draft.name);
    const isNamed = ({ source }: Draft): boolean => known.get(source)?.name === draft.name;
    const [kept, other] =
      rival && rival.source !== "builtin" && (isNamed(rival) || !isNamed(draft))
        ? [rival, draft]
        : [draft, rival];
    chosen.set(draft.name, kept);
    const message = `it is not served, since ${kept.source} also has the name ${quote(draft.name)}`;
    if (other && other.source !== "builtin")
      rivalries.push(
        about(other, { code: "duplicate-template", message, hint: "change the name in one of them" }),
      );
  }
  return { chosen: [...chosen.values()], rivalries };
}

/** With `before`, a file that is broken or copied for a moment keeps its name, its scope and its webhook's token. */
export async function readWorkflows(
  project: Project,
  roots: string[],
  env: NodeJS.ProcessEnv,
  before?: ServedWorkflows,
): Promise<ServedWorkflows & { rivalries: Problem[] }> {
  const files = await filesIn(roots, "workflows");
  const drafts = [
    ...templateDrafts(project),
    ...(await Promise.all(files.map(({ path, data }) => yamlDraft(project, path, data)))),
  ];
  const { chosen, rivalries } = byName(drafts, [...(before?.workflows.values() ?? [])]);
  const workflows = new Map<string, ServedWorkflow>();
  const webhookTokens = new Map<string, string>();
  for (const draft of chosen) {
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
  return { workflows, webhookTokens, rivalries };
}
