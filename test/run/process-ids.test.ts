import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { watchIds } from "../../src/process/stop.js";
import { Project, shell } from "../support/project.js";
import { isAlive } from "./support.js";

describe.runIf(process.platform === "linux")("what a long command leaves behind", () => {
  test("is ended, though it left the group", async () => {
    const project = new Project();
    const script = `setsid sh -c 'echo $$ > ${project.root}/id; exec sleep 60' >/dev/null 2>&1 & sleep 1.6`;
    await project.run([shell("a", script)]);
    expect(isAlive(Number(project.read("../id")))).toBe(false);
  });

  test("is looked for among all processes once their ids have wrapped round", async () => {
    const highest = Number(readFileSync("/proc/sys/kernel/pid_max", "utf8"));
    const haveGrown = watchIds(highest);
    await sleep(600);
    expect(haveGrown()).toBe(false);
  });

  test("and if they could have while nobody looked", () => {
    const [soon, late] = [watchIds(1), watchIds(1)];
    expect(soon()).toBe(true);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
    expect(late()).toBe(false);
  });
});
