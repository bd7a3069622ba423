import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const template = (call) => `
name = "warm"
version = "1"
steps = [
  { id = "write", kind = "command", scope = ["file"], command = ["sh", "-c", "echo {{task}} > file"] },
  { id = "read", kind = "command", needs = ["write"], command = ["cat", "file"] },
  { id = "call", kind = "command", command = ${JSON.stringify(call)} },
]`;

const WORKFLOW = `# note
steps:
  - { id: 'a', type: agent, template: worker, prompt: "{{ input }}", output_schema: { type: object, required: [a] } }
  - id: b
    type: tool
    tool: grep
    args:
      pattern: |
        text
`;

const COMMANDS = [
  ["validate", "github-actions"],
  ["validate", "github-actions", "--format", "text"],
  ["run", "./warm.toml", "--objective", "warm", "--format", "text"],
  ["summary", "last"],
  ["list"],
  ["mcp"],
  ["audit", "last"],
  ["plan", "./warm.yaml"],
  ["validate", "./warm.yaml"],
];

/**
 * V8 caches only the functions that have run, so the commands are run in a scratch repository.
 * Where one cannot run, as without git, its cache is just smaller.
 */
export function writeCodeCaches(warmUpProgram) {
  const cwd = mkdtempSync(join(tmpdir(), "horde-build-"));
  const run = (program, ...args) =>
    spawnSync(program, args, { cwd, env: { PATH: process.env.PATH, HOME: cwd }, stdio: "ignore" });
  // What must be fast is a call from a running step, so a step warms that cache.
  writeFileSync(join(cwd, "warm.toml"), template([process.execPath, warmUpProgram, "call", "list_workers"]));
  writeFileSync(join(cwd, "warm.yaml"), WORKFLOW);
  run("git", "init");
  run(
    "git",
    "-c",
    "user.name=build",
    "-c",
    "user.email=build@localhost",
    "commit",
    "--allow-empty",
    "--message",
    "start",
  );
  for (const args of COMMANDS) run(process.execPath, warmUpProgram, ...args);
  rmSync(cwd, { recursive: true });
}
