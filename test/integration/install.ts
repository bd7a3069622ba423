import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const FOLDER = import.meta.dirname;

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

export function pinnedVersion(name) {
  return manifestOf(FOLDER).devDependencies[name];
}

function isInstalled(name) {
  const folder = join(FOLDER, "node_modules", name);
  return existsSync(join(folder, "package.json")) && manifestOf(folder).version === pinnedVersion(name);
}

/** The agent CLIs take 700 MB, so only those who run these tests install them. */
export default function install() {
  if (Object.keys(manifestOf(FOLDER).devDependencies).every(isInstalled)) return;
  execFileSync("npm", ["ci", "--include=dev", "--no-audit", "--no-fund"], { cwd: FOLDER, stdio: "inherit" });
}
