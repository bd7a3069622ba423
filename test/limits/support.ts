import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../support/project.js";

export const MIB = 2 ** 20;
export const SECRET = "dummy/value&0123456789";
export const FLOODER = `'${process.execPath}' '${join(import.meta.dirname, "flooding-agent.mjs")}'`;

/** A project with a secret in TOKEN, whose agent is of this kind and is this script. */
export function withAgent(kind, script) {
  const project = new Project();
  const program = project.write("../agent", `#!/bin/sh\n${script}\n`);
  chmodSync(program, 0o755);
  project.env.TOKEN = SECRET;
  project.settings({ pass_env: ["TOKEN"], providers: { default: { kind, program } } });
  return project;
}

/** Runs the command, and gives its own peak of resident memory, without its children's. */
export async function measured(project, ...args) {
  const file = project.path("../peak");
  const preload = project.write(
    "../peak.cjs",
    `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(file)}, String(process.resourceUsage().maxRSS)));`,
  );
  const ended = await project.start(args, { env: { NODE_OPTIONS: `--require ${preload}` } }).ended;
  return { ...ended, peakMb: Number(project.read(file)) / 1024 };
}

export function storedFilesWith({ dataDir }, text) {
  return readdirSync(dataDir, { recursive: true, encoding: "utf8" }).filter(
    (name) => statSync(join(dataDir, name)).isFile() && readFileSync(join(dataDir, name)).includes(text),
  );
}
