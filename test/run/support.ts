import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";

export const agent = (id, keys = {}) => ({ id, instructions: `do ${id}`, ...keys });
export const check = (script) => [["sh", "-c", script]];

/** Starts the steps as the template `flow`, and does not wait for them. */
export function begin(project, steps, options = {}) {
  project.template("flow", steps);
  return project.start(["run", "flow", "--objective", "the goal"], options);
}

export async function kill(owner) {
  owner.child.kill("SIGKILL");
  await owner.ended;
}

export const attemptsOf = async (project) => (await project.json(["inspect", "last"])).attempts;

/** For each commit on the task's branch, oldest first, the steps that it names. */
export function landed(project, { base, branch }) {
  const format = "--format=%(trailers:key=Horde-Step,valueonly,separator=%x2B)";
  return project.git("log", "--reverse", format, `${base}..${branch}`).split("\n").filter(Boolean);
}

export function isAlive(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).trim().startsWith("Z");
  } catch {
    return false;
  }
}

/**
 * The environment of a horde whose git runs `script` in place of the call that moves the task's branch.
 * In the script, `move` makes that call.
 */
export function aroundLanding(project, script) {
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const wrapper = `#!/bin/sh
case " $* " in *" update-ref "*) ;; *) exec '${git}' "$@" ;; esac
updates=$(cat)
move() { printf '%s\\n' "$updates" | '${git}' update-ref --stdin; }
case "$updates" in *refs/heads/horde/*refs/horde/*) ${script} ;; *) move ;; esac
`;
  chmodSync(project.write("../bin/git", wrapper), 0o755);
  return { PATH: `${join(project.root, "bin")}:${project.env.PATH}` };
}
