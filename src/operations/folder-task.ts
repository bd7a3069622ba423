/** What is checked before a task without a branch starts. */
import { resolve } from "node:path";
import { AGENTS } from "../agents/registry.js";
import { roleOf } from "../plan/action.js";
import { type Expr, isAction, type Plan } from "../plan/plan.js";
import { quote, Refusal, someOf } from "../plan/refusal.js";
import { findProgram } from "../process/environment.js";
import { executorOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";
import { toolNamed } from "../settings/tools.js";
import type { Submission } from "../store/task-row.js";
import { Repository } from "../workspace/repository.js";
import type { Place } from "./operation.js";

const CLAUDE_ONLY = ["mcp_servers", "max_turns", "compact_above"];
const NAMES: Record<string, string> = { compact_above: "compact_before_resume" };

/** Refuses a tool that could not run. Warns of the keys that a step's agent cannot be given. */
export function checkFolderPlan(plan: Plan, settings: Settings, hostEnv: NodeJS.ProcessEnv): string[] {
  const ignored = new Map<string, Set<string>>();
  for (const step of plan.steps.filter(isAction)) {
    const values = step.do.with;
    const undo = values.undo as { map: Record<string, Expr> } | undefined;
    for (const tool of [values.tool, undo?.map.tool].filter((name) => typeof name === "string")) {
      const program = toolNamed(settings, tool)?.command[0];
      if (!settings.allow_commands && (program !== undefined || tool === "run_command"))
        throw new Refusal(
          `the tool ${quote(tool)} runs a command, and settings have allow_commands = false`,
          "allow commands, or remove the step",
        );
      // A program with a path may be one that an earlier step writes.
      if (program !== undefined && !program.includes("/") && !findProgram(program, hostEnv.PATH))
        throw new Refusal(
          `the tool ${quote(tool)} needs the program ${quote(program)}, which was not found`,
          "install it, or correct its command in your settings",
        );
    }
    if (
      values.mcp_servers &&
      !settings.allow_commands &&
      JSON.stringify(values.mcp_servers).includes('"command":')
    )
      throw new Refusal(
        "an MCP server of the file runs a command, and settings have allow_commands = false",
        "allow commands, or remove the server",
      );
    const role = roleOf(step);
    const kind = role && executorOf(settings, role).kind;
    if (!kind || AGENTS[kind].takesPlainOptions) continue;
    const lacking = CLAUDE_ONLY.filter(
      (key) => key in values && !(key === "max_turns" && (kind === "tuara" || kind === "anthropic")),
    );
    for (const key of lacking)
      ignored.set(role, (ignored.get(role) ?? new Set<string>()).add(NAMES[key] ?? key));
  }
  return [...ignored].map(
    ([role, keys]) =>
      `the agent of the role ${quote(role)} is not Claude Code, so it goes without ${someOf([...keys])}`,
  );
}

/** Pins the commit that the plan's worktree starts from. */
export async function workspaceOf({ workspace }: Plan, place: Place): Promise<Submission["workspace"]> {
  if (workspace?.kind !== "git_worktree") return undefined;
  const repo = resolve(place.start, workspace.repo);
  const repository = await Repository.open(repo, place.env);
  const base = await repository.find(workspace.base);
  if (!base)
    throw new Refusal(
      `the workspace's base ${quote(workspace.base)} names no commit in ${repo}`,
      "fetch it, or correct base in the file",
    );
  const folder = workspace.branch.slice(0, -1);
  if (await repository.find(`refs/heads/${folder}`))
    throw new Refusal(
      `a branch named ${quote(folder)} keeps git from creating ${workspace.branch}<task>`,
      `rename it: git branch -m ${folder} NEW-NAME`,
    );
  return { repo, base };
}
