import { writeFileSync } from "node:fs";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { Store } from "../../src/store/store.js";
import { Project } from "../support/project.js";

function openStore() {
  const store = new Store(new Project().dataDir);
  onTestFinished(() => store.close());
  return store;
}

function taskEndedAs(store, status) {
  const pins = { base: "base", plan_hash: "plan", settings_hash: "settings" };
  const row = store.create(
    { id: status, repo: "repo", template: "flow", objective: "", ...pins },
    { source: "flow", inputs: {}, unlocked: false, baseWasGiven: false },
  );
  store.journal(row).append([{ kind: "task.finished", status, at: 0 }], status);
  return row.id;
}

test.each([
  ["succeeded", "shared", true],
  ["cancelled", "attempts", true],
  ["succeeded", "kept", false],
  ["failed", "shared", false],
  ["interrupted", "attempts", false],
])("a %s task's %s worktree, which its owner never released, is free: %s", (status, purpose, isFree) => {
  const store = openStore();
  const held = store.leases("pool", taskEndedAs(store, status)).take(purpose);
  expect(store.leases("pool", "other").take("attempts") === held).toBe(isFree);
});

test("a blob that was changed is refused", () => {
  const { blobs } = openStore();
  const hash = blobs.put("content");
  expect(blobs.get(hash)).toBe("content");
  writeFileSync(blobs.pathOf(hash), "changed");
  expect(() => blobs.get(hash)).toThrow(/does not match its hash/);
});

test("a store that a newer version wrote is refused", () => {
  const { directory } = openStore();
  new Database(`${directory}/store/horde.db`).exec("PRAGMA user_version = 999").close();
  expect(() => new Store(directory)).toThrow(/newer horde/);
});
