import { chmodSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { expect } from "vitest";
import { call } from "../coordination/calls.js";
import { reply, shell } from "../support/project.js";
import { Fleet } from "./fleet.js";

/**
 * The histories of a task that takes every path of the workflow, with the blobs that they name.
 * All text that must stay out of them has PRIVATE in it, and the secret hunter2.
 */
export async function recordEventfulTask(server) {
  const fleet = new Fleet(server);
  const [begun, go, last] = ["begun", "go", "last"].map((name) => fleet.flag(name));
  fleet.env.TOKEN = "hunter2-hunter2";
  fleet.settings({ pass_env: ["TOKEN"], executors: { senior: {} }, fallbacks: { worker: "senior" } });
  // Parcels are removed once the client has them, and a replay needs them.
  fleet.write("../origin.git/hooks/update", '#!/bin/sh\ntest -n "$(echo $3 | tr -d 0)"\n');
  chmodSync(fleet.path("../origin.git/hooks/update"), 0o755);
  const message = call("send_message", { destination: "task", body: "PRIVATE-message" });
  const proposal = call("propose_steps", { steps: [{ id: "proposed", instructions: "PRIVATE-proposal" }] });
  fleet.agent("plan", `${message}; ${proposal}; ${reply({ result: "PRIVATE-reply" })}`);
  fleet.agent("hard", `echo PRIVATE-error $TOKEN; echo x > hard; test $HORDE_ROLE = senior && ${reply()}`);
  const workers = await fleet.workers(2, { args: ["--concurrency", "2"] });
  const task = await fleet.submit([
    { id: "plan", role: "planner", instructions: "PRIVATE-prompt" },
    { id: "hard", instructions: "PRIVATE-prompt", scope: ["hard"], attempts: 2, backoff_seconds: 1 },
    shell("list", "echo PRIVATE-output $TOKEN; seq 1000"),
    shell("each", "echo {{item}} > {{item}}", {
      needs: ["list"],
      if: "'PRIVATE-output' in steps.list.result",
      scope: ["{{item}}"],
      for_each: { over: ["PRIVATE-a", "PRIVATE-b", "PRIVATE-c"], as: "item" },
    }),
    shell("victim", `test $HORDE_ATTEMPT = 2 || { ${begun.set}; ${go.wait}; }`, {
      needs: ["each", "hard", "plan"],
      scope: ["victim"],
    }),
    { id: "gate", kind: "approval", instructions: "PRIVATE-question", needs: ["each"] },
    shell("undone", "true", { needs: ["victim", "gate"], compensate: ["true"] }),
    shell("cancelled", `${last.set}; sleep 30`, { needs: ["undone"] }),
  ]);
  await begun.raised();
  await fleet.json(["approve", task, "gate", "--note", "PRIVATE-note"]);
  (await fleet.holderOf(task, "victim", workers)).child.kill("SIGKILL");
  go.raise();
  await last.raised();
  expect(await fleet.json(["cancel", task])).toMatchObject({ cancelled: true });

  const inOrigin = (...args) => fleet.git("-C", fleet.origin, ...args);
  const objects = inOrigin("rev-list", "--objects", "--glob=refs/horde/parcels").matchAll(
    /^(\w+) work\/blobs\/(\w+)$/gm,
  );
  const histories = await server.histories(task);
  const named = [...JSON.stringify(histories).matchAll(/"data":"([^"]*)"/g)]
    .map(([, data]) => atob(data))
    .join();
  const blobs = [...objects].flatMap(([, object, hash]) =>
    named.includes(hash) ? [[`sha256:${hash}`, inOrigin("cat-file", "blob", object)]] : [],
  );
  return { histories, blobs: Object.fromEntries(blobs), root: fleet.root };
}

/** Without this machine's name and paths. A replay checks neither those nor the hashes. */
export function saveAsFixture({ root, ...recording }, file) {
  const anonymous = (text) =>
    text.replaceAll(root, "/project").replace(new RegExp(`\\b${hostname()}\\b`, "g"), "host");
  const json = JSON.stringify(recording, (key, value) => {
    if (key === "stackTrace") return undefined;
    return key === "data" ? btoa(anonymous(atob(value))) : value;
  });
  writeFileSync(file, `${anonymous(json)}\n`);
}
