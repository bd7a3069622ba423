import { dirname } from "node:path";
import { childEnv } from "../../process/environment.js";
import type { AgentRequest } from "../agent.js";

const LARGEST_OUTPUT = 4 * 2 ** 20;

/** Git for a tool's own use: not through the runner, whose log is for the agent's commands. */
export async function git({ cwd, hostEnv, signal }: AgentRequest, args: string[], input = "") {
  const { execa } = await import("execa");
  return execa("git", ["-c", "core.fsmonitor=false", "-c", "core.quotePath=false", ...args], {
    cwd,
    // The ceiling keeps paths relative to `cwd`, should that lie inside another repository.
    env: { ...childEnv(hostEnv, []), GIT_CEILING_DIRECTORIES: dirname(cwd), LANGUAGE: "en" },
    extendEnv: false,
    input,
    maxBuffer: LARGEST_OUTPUT,
    cancelSignal: signal,
    reject: false,
  });
}
