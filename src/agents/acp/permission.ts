import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import type { PermissionOption, RequestPermissionOutcome, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Tool } from "../../plan/action.js";
import { WORKER_OPERATIONS } from "../../plan/worker-operations.js";
import type { AgentRequest } from "../agent.js";
import { SERVER } from "../coordination.js";

type Bounds = Pick<AgentRequest, "cwd" | "tools" | "writeFault" | "executor">;

/** Where a path that may not exist yet leads. Throws for a broken link, whose target a write would create. */
function destinationOf(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  if (basename(path) === "..") throw new Error("it passes through a missing folder");
  return join(destinationOf(dirname(path)), basename(path));
}

function pathFault(path: string, changes: boolean, { cwd, writeFault }: Bounds): string | undefined {
  let inside: string;
  try {
    // Not `resolve`, which would take `link/..` for the folder that holds the link.
    inside = relative(realpathSync.native(cwd), destinationOf(isAbsolute(path) ? path : `${cwd}/${path}`));
  } catch {
    return `${path} cannot be resolved`;
  }
  const parts = inside.split("/");
  if (parts[0] === "..") return `${path} is outside the worktree`;
  if (!changes) return undefined;
  return parts.some((part) => part.toLowerCase() === ".git") ? `${path} belongs to git` : writeFault(inside);
}

function pathsOf({ locations, content }: ToolCallUpdate): string[] {
  const diffs = (content ?? []).filter((part) => part.type === "diff");
  return [...(locations ?? []), ...diffs].map(({ path }) => path);
}

/** The protocol does not say which server a tool is from, so agents put that in its name, each in its own way. */
const OPERATION = `(?:${Object.keys(WORKER_OPERATIONS).join("|")})`;
const WORKER_TOOL = new RegExp(
  `^(?:(?:mcp_+)?${SERVER}[_./: ]+${OPERATION}\\b|${OPERATION} \\(${SERVER}\\b)`,
);

/** Why the step may not make this call, if it may not. */
export function refusalOf(call: ToolCallUpdate, bounds: Bounds): string | undefined {
  const lacks = (...needed: Tool[]): string | undefined =>
    needed.some((tool) => bounds.tools.includes(tool))
      ? undefined
      : `the step's tools lack ${needed.join(" or ")}`;
  const paths = pathsOf(call);
  const faultOfPaths = (changes: boolean): string | undefined =>
    paths.map((path) => pathFault(path, changes, bounds)).find(Boolean);
  switch (call.kind) {
    case "think":
      return undefined;
    case "read":
      return lacks("read_file", "write_file", "apply_patch") ?? faultOfPaths(false);
    case "search":
      return lacks("search") ?? faultOfPaths(false);
    case "edit":
    case "delete":
    case "move":
      // A change that names no path could be anywhere, as a command's could.
      if (paths.length === 0 && lacks("command")) return "it names no path to check";
      return lacks("write_file", "apply_patch") ?? faultOfPaths(true);
    case "execute":
      return lacks("command");
    case "fetch":
      return bounds.executor.network ? undefined : "the provider does not have network = true";
    case "switch_mode":
      return "another mode might stop asking for permission";
    default:
      return WORKER_TOOL.test(call.name ?? call.title ?? "") ? undefined : lacks("command");
  }
}

/** Never an answer for always: the next call may differ, and the agent may save it in the user's settings. */
export function outcomeOf(options: PermissionOption[], allowed: boolean): RequestPermissionOutcome {
  const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
  return option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" };
}
