import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { guidesOf } from "../../src/agents/guides.js";
import { scratch, writeFiles } from "./attempt.js";

test("a repository without guides adds nothing", () => {
  expect(guidesOf(scratch())).toBe("");
});

test("follows imports once, relative to the importing file, and not from code", () => {
  const guides = guidesOf(
    writeFiles(scratch(), {
      "CLAUDE.md":
        "\uFEFFSee @docs/a.md.\r\nNot `@quoted.md` or\n```\n@quoted.md\n```\nAsk @nobody. @AGENTS.md",
      "AGENTS.md": "agents-rule",
      "docs/a.md": "a-rule @b.md",
      "docs/b.md": "b-rule @../CLAUDE.md",
      "quoted.md": "quoted-rule",
    }),
  );
  expect(guides.match(/\w+-rule/g)).toEqual(["agents-rule", "a-rule", "b-rule"]);
  expect(guides).not.toMatch(/[\r\uFEFF]/);
});

test("gives a guide that is a link to the other only once", () => {
  const folder = writeFiles(scratch(), { "AGENTS.md": "one-rule" });
  symlinkSync("AGENTS.md", join(folder, "CLAUDE.md"));
  expect(guidesOf(folder).match(/one-rule/g)).toHaveLength(1);
});

test("reads only regular files inside the worktree", () => {
  const folder = writeFiles(scratch(), {
    "private.md": "outside-rule",
    "tree/CLAUDE.md": "@../private.md @pipe",
  });
  symlinkSync("../private.md", join(folder, "tree/AGENTS.md"));
  execFileSync("mkfifo", [join(folder, "tree/pipe")]);
  expect(guidesOf(join(folder, "tree")).match(/^## .*/gm)).toEqual(["## CLAUDE.md"]);
});

test("cuts long guides at a line, and says so", () => {
  const long = (word) => `${word}\n`.repeat(50_000);
  const files = { "CLAUDE.md": `@a @b @c\n${long("claude")}`, a: long("aa"), b: long("bb"), c: long("cc") };
  const guides = guidesOf(writeFiles(scratch(), files));
  expect(guides).toContain("\nclaude\n[Cut here");
  expect(guides.length).toBeLessThan(200_000);
});
