import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

/** The program's file: the one on PATH, else one that micromamba installs from conda-forge. */
export function program(name, condaPackage = name) {
  const prefix = join(import.meta.dirname, "node_modules", ".programs", name);
  const folders = [...process.env.PATH.split(":"), join(prefix, "bin")];
  const found = folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
  if (found) return found;
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"];
  execFileSync("micromamba", [...args, condaPackage], { stdio: ["ignore", 2, 2] });
  return join(prefix, "bin", name);
}
