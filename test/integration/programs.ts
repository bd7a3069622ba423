import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "../../src/process/environment.js";

/** The oldest releases that have every flag the tests use, as major and minor. */
const OLDEST = {
  gh: [2, 40],
  "docker-compose": [2, 24],
  "git-lfs": [3, 0],
  git: [2, 45],
  temporal: [1, 31],
} as const;
type Name = keyof typeof OLDEST;

const PACKAGES = { temporal: "temporalio-cli" };

const INSTALLED = join(import.meta.dirname, "node_modules", ".programs");

function isRecent(name: Name, file: string): boolean {
  const { stdout } = spawnSync(file, ["--version"], { encoding: "utf8", env: { PATH: process.env.PATH } });
  // conda-forge's build of Compose does not know its version.
  if (/^Docker Compose version dev$/m.test(stdout ?? "")) return true;
  // Nor does its build of Temporal's command, which names the server's after it.
  const [major = 0, minor = 0] =
    /(\d+)\.(\d+)\.\d+/
      .exec((stdout ?? "").replace(/^.*\(Server/, ""))
      ?.slice(1)
      .map(Number) ?? [];
  return major > OLDEST[name][0] || (major === OLDEST[name][0] && minor >= OLDEST[name][1]);
}

function install(name: Name, link: string): void {
  mkdirSync(INSTALLED, { recursive: true });
  // Test files run side by side: each installs on its own, and the link shows only finished work.
  const own = mkdtempSync(join(INSTALLED, `${name}-`));
  const prefix = join(own, "prefix");
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"];
  const { status, error, stderr } = spawnSync("micromamba", [...args, PACKAGES[name] ?? name], {
    encoding: "utf8",
  });
  if (status !== 0 || !isRecent(name, join(prefix, "bin", name))) {
    rmSync(own, { recursive: true, force: true });
    throw new Error(
      `these tests need ${name} ${OLDEST[name].join(".")} or later, and micromamba could not install it; put ${name} or micromamba on PATH\n${error?.message ?? stderr}`,
    );
  }
  symlinkSync(join(prefix, "bin"), join(own, "link"));
  renameSync(join(own, "link"), link);
}

/** The folder of a recent enough `name`: the one on PATH, else one installed from conda-forge. */
export function programFolder(name: Name): string {
  const onPath = findProgram(name, process.env.PATH);
  if (onPath && isRecent(name, onPath)) return dirname(onPath);
  const folder = join(INSTALLED, name);
  if (!existsSync(join(folder, name))) install(name, folder);
  return folder;
}
