import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Store } from "../../src/store/store";
import { eventually, outcomes, Project, shell, simulated } from "../support/project";
import { settled } from "./calls";

/** Kills the owner `afterMs` into a step that ends at once when it is tried again. */
async function killed(project, steps, seconds, afterMs) {
  const started = project.flag("started");
  project.template("flow", [shell("slow", `${started.test} && exit; ${started.set}; sleep 20`), ...steps], {
    budget: { seconds },
  });
  const owner = project.start(["run", "flow"]);
  await started.raised();
  await sleep(afterMs);
  owner.child.kill("SIGKILL");
  await owner.ended;
}

test("after a kill, a refusal journals nothing, and an approval is not charged the time without an owner", async () => {
  const project = new Project();
  await killed(project, [{ id: "gate", kind: "approval" }], 3, 0);
  const events = await project.json(["events", "last"]);
  expect((await project.horde("approve", "last", "nope")).code).toBe(2);
  expect(await project.json(["events", "last"])).toEqual(events);
  await sleep(3000);
  const { task } = await project.json(["approve", "last"]);
  expect((await settled(project, task)).status).toBe("succeeded");
});

test("a kill does not give back the seconds that a silent step has used", async () => {
  const project = new Project();
  await killed(project, [], 1, 2200);
  expect((await project.json(["resume", "last"], 3)).reason).toMatch(/seconds budget is used up/);
});

test("an owner whose task an approval ends leaves the next request to one who will go on with it", async () => {
  const project = new Project();
  const { task } = await project.run([{ id: "gate", kind: "approval" }], { code: 3 });
  const store = new Store(project.dataDir);
  try {
    const inbox = store.inbox(store.latest()!);
    inbox.post({ kind: "decision", approved: true, by: "someone" });
    const late = inbox.post({ kind: "add_steps", steps: [simulated("late")] });
    expect((await project.json(["resume", task])).status).toBe("succeeded");
    expect(inbox.answerTo(late)).toBeUndefined();
  } finally {
    store.close();
  }
});

test("approvals in two inclusions, given at once, both take effect", async () => {
  const project = new Project();
  project.template("inner", [{ id: "gate", kind: "approval" }, simulated("ship", { needs: ["gate"] })]);
  const steps = ["x", "y"].map((id) => ({ id, template: "inner" }));
  const { task } = await project.run(steps, { code: 3 });
  expect((await project.horde("approve", task)).stderr).toMatch(/several.*x\.gate.*y\.gate/);
  await Promise.all(["x.gate", "y.gate"].map((step) => project.json(["approve", task, step])));
  await eventually(async () => (await project.json(["summary", task])).status === "succeeded");
  expect(outcomes(await settled(project, task))).toMatchObject({
    "x.ship": "succeeded",
    "y.ship": "succeeded",
  });
});
