import { spawnSync } from "node:child_process";
import { closeSync, openSync, readdirSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { Pipes } from "../../src/process/pipes.js";
import { scratch } from "../agents/attempt.js";

function listening(pipes) {
  const heard: string[] = [];
  return { heard, ...pipes.open((chunk) => heard.push(String(chunk))) };
}

test("a pipe serves one command after another, and each hears only its own", async () => {
  const pipes = new Pipes(join(scratch(), "pipes"));
  const first = listening(pipes);
  writeFileSync(first.path, "one");
  first.finish();
  await tick();
  const second = listening(pipes);
  expect(second.path).toBe(first.path);
  spawnSync("sh", ["-c", 'printf two > "$0"', second.path]);
  await expect.poll(() => second.heard).toEqual(["two"]);
  second.finish();
  expect(first.heard).toEqual(["one"]);
  pipes.remove();
});

test("what a process that got away still writes reaches no later command", () => {
  const pipes = new Pipes(join(scratch(), "pipes"));
  const first = listening(pipes);
  const escaped = openSync(first.path, "w");
  first.finish();
  const second = listening(pipes);
  expect(() => writeSync(escaped, "late")).toThrow("EPIPE");
  second.finish();
  expect(second.heard).toEqual([]);
  closeSync(escaped);
  pipes.remove();
});

test.each(['rm "$0"', 'rm "$0"; mkfifo "$0"', 'rm "$0"; touch "$0"'])(
  "a command keeps its output after %s, and the next gets another pipe",
  (script) => {
    const pipes = new Pipes(join(scratch(), "pipes"));
    const first = listening(pipes);
    spawnSync("sh", ["-c", `printf 'paid for' > "$0"; ${script}`, first.path]);
    first.finish();
    expect(first.heard).toEqual(["paid for"]);
    const second = listening(pipes);
    expect(second.path).not.toBe(first.path);
    second.finish();
    pipes.remove();
  },
);

test.each(['rm -r "$0"', 'for pipe in "$0"/*; do rm "$pipe"; touch "$pipe"; done'])(
  "commands are still heard after %s between them",
  (script) => {
    const folder = join(scratch(), "pipes");
    const pipes = new Pipes(folder);
    for (const pipe of [listening(pipes), listening(pipes)]) pipe.finish();
    spawnSync("sh", ["-c", script, folder]);
    const next = listening(pipes);
    writeFileSync(next.path, "paid for");
    next.finish();
    expect(next.heard).toEqual(["paid for"]);
    pipes.remove();
  },
);

test("removing the pipes closes them", () => {
  const openFiles = () => readdirSync("/dev/fd").length;
  const use = () => {
    const pipes = new Pipes(join(scratch(), "pipes"));
    for (const pipe of [listening(pipes), listening(pipes)]) pipe.finish();
    pipes.remove();
  };
  use();
  const before = openFiles();
  use();
  expect(openFiles()).toBe(before);
});
