// The programs that the integration tests and the benchmark need besides Node.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";

/** The oldest releases that have every flag in use, as major and minor. */
const OLDEST = {
  gh: [2, 40],
  "docker-compose": [2, 24],
  "git-lfs": [3, 0],
  git: [2, 45],
  make: [4, 0],
  task: [3, 0],
  temporal: [1, 31],
};

const PACKAGES = { task: "go-task", temporal: "temporalio-cli" };

const INSTALLED = join(import.meta.dirname, "../node_modules/.programs");

function isRecent(name, file) {
  // Else gh reports the call, and leaves a device id in the current folder.
  const env = { PATH: process.env.PATH, GH_TELEMETRY: "false" };
  const { stdout } = spawnSync(file, ["--version"], { encoding: "utf8", env });
  // conda-forge's build of Compose does not know its version.
  if (/^Docker Compose version dev$/m.test(stdout ?? "")) return true;
  // Nor does its build of Temporal's command, which names the server's after it.
  const [major = 0, minor = 0] =
    /(\d+)\.(\d+)/
      .exec((stdout ?? "").replace(/^.*\(Server/, ""))
      ?.slice(1)
      .map(Number) ?? [];
  return major > OLDEST[name][0] || (major === OLDEST[name][0] && minor >= OLDEST[name][1]);
}

function install(name, link) {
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
      `this needs ${name} ${OLDEST[name].join(".")} or later, and micromamba could not install it; put ${name} or micromamba on PATH\n${error?.message ?? stderr}`,
    );
  }
  symlinkSync(join(prefix, "bin"), join(own, "link"));
  renameSync(join(own, "link"), link);
}

/** The folder of a recent enough `name`: the one on PATH, else one installed from conda-forge. */
export function programFolder(name) {
  const onPath = process.env.PATH.split(":").find((folder) => existsSync(join(folder, name)));
  if (onPath && isRecent(name, join(onPath, name))) return onPath;
  const folder = join(INSTALLED, name);
  if (!existsSync(join(folder, name))) install(name, folder);
  return folder;
}

export const program = (name) => join(programFolder(name), name);
