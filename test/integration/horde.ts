import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { stringify } from "smol-toml";
import { writeFiles } from "../agents/attempt.js";
import { BIN } from "../support/project.js";

/** Runs horde with `provider` as the default. Of the agent CLIs, only the pinned one of this kind is on PATH. */
export function hordeIn(world, provider) {
  const bin = join(world.root, "bin");
  mkdirSync(bin);
  symlinkSync(world.provider.program, join(bin, world.provider.kind));
  symlinkSync(process.execPath, join(bin, "node"));
  for (const tool of ["git", "sh", "bash", "env", "mkfifo", "ps", "uname"]) {
    const path = execFileSync("sh", ["-c", 'command -v "$1" || true', "sh", tool], {
      encoding: "utf8",
    }).trim();
    if (path) symlinkSync(path, join(bin, tool));
  }
  writeFiles(world.home, { ".config/horde/config.toml": stringify({ providers: provider }) });
  const options = { cwd: world.repo, env: { ...world.env, PATH: bin } };
  return async (...args) => {
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [BIN, ...args], options);
    return { stdout, stderr, json: () => JSON.parse(stdout) };
  };
}
