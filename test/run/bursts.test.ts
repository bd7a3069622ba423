import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually, Project, shell, stepOf } from "../support/project.js";

const IN_CHECKOUT = { workspace: "checkout" };

/** Short commands, until one is started by a deputy and not by the task's owner. */
const burst = shell("burst", "grep -c deputy.cjs /proc/$PPID/cmdline; true", {
  ...IN_CHECKOUT,
  loop: { until: "steps.burst.result == '1'", max: 5000 },
});
const afterBurst = (step) => ({ ...step, ...IN_CHECKOUT, needs: ["burst"] });
const isAlive = (pid) => !/^$|\) Z /.test(stat(pid));

function stat(pid) {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    return "";
  }
}

test("commands that a deputy starts end as others do", async () => {
  const project = new Project();
  const steps = [
    shell("prints", "echo out; echo err > /dev/stderr; echo $HORDE_STEP_ID $PWD"),
    shell("floods", "head -c 20000000 /dev/zero >&2"),
    shell("signalled", "kill -9 $$"),
    shell("slow", "sleep 30", { timeout_seconds: 0.2 }),
    shell("leaves", "setsid sleep 30 > /dev/null 2>&1 & echo $!"),
    { id: "missing", kind: "command", command: ["no-such-program"] },
  ];
  const summary = await project.run([burst, ...steps.map(afterBurst)], { code: 1 });
  expect(stepOf(summary, "prints").result).toBe(`out\nprints ${project.repo}`);
  expect(stepOf(summary, "floods").state).toBe("succeeded");
  expect(stepOf(summary, "signalled").error).toContain("was ended by SIGKILL");
  expect(stepOf(summary, "slow").error).toContain("timed out");
  expect(stepOf(summary, "missing").error).toContain("was not found");
  expect(isAlive(stepOf(summary, "leaves").result)).toBe(false);
});

test.for(["owner", "deputy"])(
  "when the %s is killed, a resume stops its command and runs it again",
  async (victim) => {
    const project = new Project();
    const begun = project.flag("begun");
    const script = `test $HORDE_ATTEMPT = 2 && exit; echo $$ $PPID > ../ids; ${begun.set}; exec sleep 30`;
    project.template("flow", [burst, afterBurst(shell("long", script))]);
    const { child, ended } = project.start(["run", "flow"]);
    await begun.raised();
    const [command, deputy] = project.read("../ids").split(" ").map(Number);
    process.kill(victim === "owner" ? child.pid! : deputy, "SIGKILL");
    expect((await ended).code).toBe(victim === "owner" ? null : 1);
    await eventually(() => !isAlive(deputy));
    expect(stepOf(await project.json(["resume", "last"]), "long")).toMatchObject({
      state: "succeeded",
      attempts: 1,
    });
    expect(isAlive(command)).toBe(false);
  },
);
