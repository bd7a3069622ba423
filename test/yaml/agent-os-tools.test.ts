import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, stepOf } from "../support/project.js";
import { agent, Folder, tool } from "./support.js";

const kept = (id, name, args) => tool(id, name, args, { output_key: id });

test("the code tools work in the task's folder", async () => {
  const folder = new Folder();
  const { outputs } = await folder.flow([
    kept("wrote", "write_file", { path: "src/a.txt", content: "one two" }),
    kept("edited", "edit_file", { path: "src/a.txt", old_string: "two", new_string: "$& three" }),
    kept("read", "read_file", { path: "src/a.txt" }),
    kept("listed", "list_files", { path: "src" }),
    kept("found", "grep", { pattern: "th(re)+", path: "src" }),
    kept("none", "grep", { pattern: "^absent" }),
    kept("ran", "run_command", { cmd: "wc -c < src/a.txt" }),
  ]);
  expect(outputs).toMatchObject({
    read: "one $& three",
    listed: ["src/a.txt"],
    found: "src/a.txt:1:one $& three",
    none: "",
    ran: 12,
  });
});

test.each([
  ["read_file", { path: "../home/.gitconfig" }],
  ["write_file", { path: "link/x", content: "x" }],
  ["list_files", { path: "link" }],
  ["list_files", { pattern: "../*" }],
  ["grep", { pattern: "x", path: ".." }],
])("%s does not leave it with %j", async (name, args) => {
  const folder = new Folder();
  symlinkSync("../home", folder.path("link"));
  expect(stepOf(await folder.flow([tool("a", name, args)], 1), "a").error).toMatch(
    /outside|symbolic link|leads out/,
  );
});

test("a value in a shell line stays text", async () => {
  const text = `a'b"; touch owned; $(touch owned)`;
  const folder = new Folder();
  const { outputs } = await folder.flow(
    [kept("said", "run_command", { command: `printf '%s|' {{ input.t }} "{{ input.t | upper }}"` })],
    0,
    "--args",
    JSON.stringify({ t: text }),
  );
  expect([outputs.said, existsSync(folder.path("owned"))]).toEqual([`${text}|${text.toUpperCase()}|`, false]);
});

test("a tool of an MCP server gives its data, or fails", async () => {
  const server = {
    command: [process.execPath, join(import.meta.dirname, "mcp-server.mjs")],
    tools: ["add", "break"],
  };
  const folder = new Folder(
    {},
    {
      mcp_servers: {
        sums: server,
        dead: { command: ["sh", "-c", "echo no config >&2; exit 3"], tools: ["gone"] },
      },
    },
  );
  const run = await folder.flow([kept("total", "add", { a: 1, b: 2 }), tool("b", "break")], 1);
  expect([run.outputs.total, stepOf(run, "b").error]).toEqual([{ sum: 3 }, "break failed: out of order"]);
  expect(stepOf(await folder.flow([tool("c", "gone")], 1), "c").error).toContain("no config");
});

test("a workflow tool starts another workflow and does not wait for it", async () => {
  const folder = new Folder();
  const go = folder.flag("go");
  folder.agents({ inner: go.wait });
  folder.file(
    { name: "child", steps: [agent("inner", "for {{ input.who }}")] },
    "config/workflows/other.yaml",
  );
  folder.file(
    "kind: workflow_tool\nname: run_child\ndescription: d\nworkflow: child\n",
    "config/agents/tools/run.yaml",
  );
  const { run_id } = (await folder.flow([kept("started", "run_child", { input: { who: "me" } })])).outputs
    .started;
  await eventually(() => folder.calls().length > 0);
  go.raise();
  await folder.horde("watch", run_id);
  expect([(await folder.json(["summary", run_id])).status, folder.prompt("inner")]).toEqual([
    "succeeded",
    "for me",
  ]);
});

test("allow_commands = false refuses a tool's program before anything runs", async () => {
  const folder = new Folder({ t: "" }, { allow_commands: false });
  const { code, stderr } = await folder.horde("run", folder.file([agent("a"), tool("b", "t")]));
  expect([code, stderr, folder.calls()]).toEqual([2, expect.stringContaining("allow_commands"), []]);
});

const harness = (workspace, steps) => ({
  harness: { workspace: { kind: "git_worktree", repo: "../repo", ...workspace } },
  steps,
});
const git = (folder, ...args) => folder.git("-C", "../repo", ...args);

test.each([
  [undefined, 0, false],
  [undefined, 1, true],
  ["always", 1, false],
  ["never", 0, true],
])("with cleanup %s, a run that exits %i keeps its worktree: %s", async (cleanup, code, isKept) => {
  const folder = new Folder({ tests: `test -e new.txt && exit ${code}` });
  folder.agents({ edit: "echo more >> README.md; echo new > new.txt" });
  const run = await folder.flow(
    harness({ cleanup }, [agent("edit", "in {{ code_root }} on {{ workspace.branch }}"), tool("t", "tests")]),
    code,
  );
  const branch = `harness/${run.task}`;
  expect(folder.prompt("edit")).toBe(`in ${run.folder} on ${branch}`);
  expect([
    existsSync(run.folder),
    git(folder, "worktree", "list").includes(branch),
    git(folder, "status", "--short"),
  ]).toEqual([isKept, isKept, ""]);
  expect(readFileSync(run.workspace.saved["changes.diff"], "utf8")).toMatch(/\+more.*\+new/s);
  expect(git(folder, "diff", "--name-only", "main", branch)).toBe(isKept ? "" : "README.md\nnew.txt");
});

test.each(["on_success", "always"])("a resume finds the work again, with cleanup %s", async (cleanup) => {
  const folder = new Folder({ tests: "test $N = 2 && cat new.txt" });
  folder.agents({ edit: "echo new > new.txt" });
  await folder.flow(harness({ cleanup }, [agent("edit"), kept("seen", "tests", {})]), 1);
  const run = await folder.json(["resume", "last"]);
  expect([
    run.outputs.seen,
    run.workspace.removed,
    git(folder, "show", `harness/${run.task}:new.txt`),
  ]).toEqual(["new", true, "new"]);
});

test("a workspace of kind dir starts empty, and a base that is missing starts nothing", async () => {
  const folder = new Folder();
  const run = await folder.flow(harness({ kind: "dir" }, [kept("files", "list_files", {})]));
  expect([run.outputs.files, run.outputs.workspace.kind, existsSync(run.folder)]).toEqual([[], "dir", false]);
  const { code, stderr } = await folder.horde(
    "run",
    folder.file(harness({ base: "origin/main" }, [agent("a")])),
  );
  expect([code, stderr]).toEqual([2, expect.stringContaining('"origin/main" names no commit')]);
});

test("a tool's 64-bit id reaches the next tool with every digit", async () => {
  const folder = new Folder({ find: "cat found", drop: "true" });
  folder.write("found", '{"note":"a \\" 1234567890123456789","id":1234567890123456789,"n":-1.5e3}');
  const { outputs } = await folder.flow([
    kept("found", "find", {}),
    tool("b", "drop", { id: "{{ found.id }}" }),
  ]);
  expect([outputs.found, folder.used()[1]]).toEqual([
    { note: 'a " 1234567890123456789', id: "1234567890123456789", n: -1500 },
    'drop {"id":"1234567890123456789"}',
  ]);
});

test("output that is nested too deep to hand on stays text", async () => {
  const folder = new Folder({ nest: "cat deep" });
  const deep = "[".repeat(50_000) + "]".repeat(50_000);
  folder.write("deep", deep);
  const { outputs } = await folder.flow([kept("deep", "nest", {})]);
  expect(outputs.deep === deep).toBe(true);
});

test.each([
  ["write_file", { path: "a", content: "x" }, 1],
  ["list_files", {}, 0],
])(
  "after %s in a dir that was removed, a resume goes on only if nothing was lost",
  async (name, args, exit) => {
    const folder = new Folder({ flaky: "test $N = 2" });
    await folder.flow(
      harness({ kind: "dir", cleanup: "always" }, [tool("a", name, args), tool("b", "flaky")]),
      1,
    );
    const { code, stderr } = await folder.horde("resume", "last");
    expect([code, stderr.includes("horde rerun"), folder.used().length]).toEqual([
      exit,
      exit === 1,
      2 - exit,
    ]);
  },
);

test("an id in args that would lose digits is an error", async () => {
  const file = "steps:\n  - id: a\n    type: tool\n    tool: t\n    args: { ids: [1234567890123456789] }\n";
  expect(await new Folder({ t: "true" }).problems(file)).toEqual(["invalid-value@5"]);
});
