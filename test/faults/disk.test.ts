import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { begin } from "../run/support.js";
import { Project, reply } from "../support/project.js";
import { RESUME, RUN, Site } from "./site.js";
import { usersSide, violationsAfter } from "./violations.js";

const SMALL_DISK = ["-t", "tmpfs", "-o", "size=8m", "tmpfs"];

function mayMount(): boolean {
  const folder = mkdtempSync(join(tmpdir(), "horde-mount-"));
  const isMounted = spawnSync("mount", [...SMALL_DISK, folder]).status === 0;
  if (isMounted) execFileSync("umount", [folder]);
  rmdirSync(folder);
  return isMounted;
}
const withMounts = test.skipIf(!mayMount());

/** Mounts a small disk at `folder` until the test ends. */
function smallDisk(folder: string) {
  mkdirSync(folder, { recursive: true });
  execFileSync("mount", [...SMALL_DISK, folder]);
  onTestFinished(() => void execFileSync("umount", ["--lazy", folder]));
  const filler = join(folder, "filler");
  return {
    /** A shell line. The size is a limit too, should this ever not be the small disk. */
    fill: `head -c 9000000 /dev/zero > '${filler}' 2> /dev/null`,
    leave(kilobytes: number) {
      const { bavail, bsize } = statfsSync(folder);
      writeFileSync(filler, Buffer.alloc(bavail * bsize - kilobytes * 1024));
    },
    free: () => rmSync(filler),
  };
}

function newSite() {
  const site = new Site();
  onTestFinished(() => site.remove());
  return site;
}

async function expectWholeAfter(site, stopped, before) {
  expect([stopped.code, stopped.stderr]).toEqual([1, expect.stringMatching(/space|disk is full/)]);
  expect(stopped.stderr).toContain("make room");
  const resumed = await site.horde(RESUME);
  const last = resumed.stderr.includes("no task has run") ? await site.horde(RUN) : resumed;
  expect(await violationsAfter(site, last, before)).toEqual([]);
}

withMounts.each([
  ["store", 0],
  ["store", 160],
  ["store", 356],
  ["store", 560],
  ["disk", 0],
  ["disk", 324],
  ["disk", 600],
])("when the %s folder has %i KB left, the task stops, and resumes whole with more", async (folder, left) => {
  const site = newSite();
  const disk = smallDisk(join(site.root, folder));
  const before = await usersSide(await site.create());
  disk.leave(left);
  const stopped = await site.horde(RUN);
  disk.free();
  expect(await site.shell("git fsck --no-dangling 2>&1; git worktree list > /dev/null")).toBe("");
  await expectWholeAfter(site, stopped, before);
});

test.each([2, 400])("under a file size limit of %i blocks it is the same", async (blocks) => {
  const site = await newSite().create();
  const before = await usersSide(site);
  const launcher = ["sh", "-c", `ulimit -f ${blocks}; exec "$@"`, "sh", process.execPath];
  await expectWholeAfter(site, await site.horde(RUN, { launcher }), before);
});

withMounts.each(["its answer", "its check"])(
  "a repository's disk that fills at %s costs an agent no attempt and no second call",
  async (moment) => {
    const project = new Project();
    const disk = smallDisk(join(project.root, "small"));
    execFileSync("sh", ["-c", "mv .git ../small/git; ln -s ../small/git .git"], { cwd: project.repo });
    const filled = project.flag("filled");
    const fillOnce = `${filled.test} || { ${filled.set}; ${disk.fill}; }`;
    project.agent("work", `echo paid > a; ${moment === "its answer" ? fillOnce : ":"}; ${reply()}`);
    const steps = [{ id: "work", instructions: "work", scope: ["a"], checks: [["sh", "-c", fillOnce]] }];
    const { code, stderr } = await begin(project, steps).ended;
    expect([code, stderr]).toEqual([1, expect.stringContaining("make room")]);
    disk.free();
    const { branch } = await project.json(RESUME);
    expect([project.calls(), project.show(branch, "a")]).toEqual([["work"], "paid"]);
  },
);
