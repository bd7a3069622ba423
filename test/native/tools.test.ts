import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { writeFiles } from "../agents/attempt.js";
import { complete, converse, KEY, worktree } from "./endpoint.js";

const writeFault = (path) => (path.startsWith("src/") ? undefined : "it is outside the scope");
const use = async (cwd, ...calls) => (await converse([{ calls }, complete], {}, { cwd, writeFault })).results;
const creation = (path, mode = "100644") =>
  `diff --git a/${path} b/${path}\nnew file mode ${mode}\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+new\n`;
const rename = (from, to) =>
  `diff --git a/${from} b/${to}\nsimilarity index 100%\nrename from ${from}\nrename to ${to}\n`;

function linkedWorktree() {
  const tree = worktree({ "src/a": "one\n", README: "read me\n" });
  symlinkSync(tree.outside, `${tree.cwd}/src/out`);
  symlinkSync(`${tree.outside}/absent`, `${tree.cwd}/src/dangling`);
  return tree;
}

test.each([
  ["read_file", { path: "../private.txt" }, /outside the worktree/],
  ["read_file", { path: "src/out/private.txt" }, /symbolic link/],
  ["read_file", { path: ".git/config" }, /in \.git/],
  ["read_file", { path: "src" }, /not a regular file/],
  ["write_file", { path: "src/../README", content: "" }, /outside the scope/],
  ["write_file", { path: "src/dangling", content: "" }, /symbolic link/],
  ["write_file", { path: "src/.GIT/config", content: "" }, /in \.git/],
  ["write_file", { path: "src/a/b", content: "" }, /in place of a folder/],
  ["apply_patch", { patch: creation("src/b") + creation("b") }, /outside the scope/],
  ["apply_patch", { patch: creation("../b") }, /outside the worktree/],
  ["apply_patch", { patch: creation("src/out/b") }, /symbolic link/],
  ["apply_patch", { patch: creation("src/link", "120000") }, /symbolic link/],
  ["apply_patch", { patch: rename("README", "src/b") }, /outside the scope/],
  ["apply_patch", { patch: rename("src/a", "b") }, /outside the scope/],
  ["apply_patch", { patch: rename("src/out", "src/b") }, /symbolic link/],
  ["apply_patch", { patch: creation("src/b") + creation("src/a") }, /already exists/],
  ["apply_patch", { patch: "change a" }, /does not apply/],
  ["search", { pattern: "(" }, /correct the pattern/],
  ["command", { argv: "ls" }, /array of strings/],
])("%s %j is refused and changes nothing", async (name, input, cause) => {
  const { cwd, outside } = linkedWorktree();
  const state = () => [
    ...[outside, cwd, `${cwd}/src`].map((folder) => readdirSync(folder)),
    ...["README", "src/a"].map((file) => readFileSync(`${cwd}/${file}`, "utf8")),
  ];
  const before = state();
  expect(await use(cwd, [name, input])).toEqual([expect.stringMatching(cause)]);
  expect(state()).toEqual(before);
});

test("read_file takes UTF-8 up to 1 MiB, and masks the key", async () => {
  const { cwd } = worktree({ big: "x".repeat(2 ** 20 + 1), env: `K=${KEY}` });
  const results = await use(
    cwd,
    ["command", { argv: ["sh", "-c", "printf '\\377' > binary"] }],
    ...["big", "binary", `${cwd}/env`].map((path) => ["read_file", { path }]),
  );
  expect(results.slice(1)).toEqual([
    expect.stringMatching(/1 MiB/),
    expect.stringMatching(/UTF-8/),
    '{"content":"K=***"}',
  ]);
});

test("a patch edits and renames, even with its lines miscounted", async () => {
  const { cwd } = worktree({ "src/a": "one\n", "src/é b": "x\n" });
  const edit = "--- a/src/a\n+++ b/src/a\n@@ -1 +1 @@\n-one\n+two\n+three";
  const results = await use(
    cwd,
    ["apply_patch", { patch: edit }],
    ["apply_patch", { patch: rename("src/é b", "src/c") }],
  );
  expect(results).toEqual(['{"applied":["src/a"]}', '{"applied":["src/c","src/é b"]}']);
  expect([readFileSync(`${cwd}/src/a`, "utf8"), readdirSync(`${cwd}/src`)]).toEqual([
    "two\nthree\n",
    ["a", "c"],
  ]);
});

test("search sees untracked files, but not ignored ones, .git or what a link leads to", async () => {
  const { cwd, outside } = linkedWorktree();
  symlinkSync(`${outside}/private.txt`, `${cwd}/link`);
  writeFiles(cwd, { ".gitignore": "ignored", ignored: "words", ".git/note": "words", new: "--words 12" });
  const results = await use(
    cwd,
    ...["words", "--words \\d+", "absent"].map((pattern) => ["search", { pattern }]),
  );
  expect(results.map((result) => JSON.parse(result).matches)).toEqual([
    "new:1:--words 12",
    "new:1:--words 12",
    "",
  ]);
});

test("search is bounded for each file and in all", async () => {
  const wide = `${"w".repeat(900)}\n`.repeat(50);
  const { cwd } = worktree({ many: "hit\n".repeat(80), wide });
  const [many, cut] = (await use(cwd, ["search", { pattern: "hit" }], ["search", { pattern: "w" }])).map(
    (result) => JSON.parse(result),
  );
  expect([many.matches.split("\n").length, cut.matches.length, cut.truncated]).toEqual([50, 32_000, true]);
});

test("a command never has the key, and its output is masked and bounded", async () => {
  const { cwd } = worktree({ key: KEY });
  const script = 'echo "[$MODEL_KEY]"; cat key; seq 20000 >&2; exit 3';
  const calls = [["sh", "-c", script], ["no-such-program"]].map((argv) => ["command", { argv }]);
  const { results } = await converse([{ calls }, complete], {}, { cwd, env: { MODEL_KEY: KEY } });
  const [ran, missing] = results.map((result) => JSON.parse(result));
  expect(ran).toMatchObject({
    exit_code: 3,
    stdout: "[]\n***",
    stderr: expect.stringMatching(/^1\n.*left out.*20000\n$/s),
  });
  expect(ran.stderr.length).toBeLessThan(16_100);
  expect(missing.error).toMatch(/was not found/);
});
